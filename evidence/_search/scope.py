"""Which files are searched."""

import re
from collections.abc import Iterable

from genome._files.roles import content_kind, is_copied, is_media
from genome._files.snapshot import Snapshot
from genome._parsing.languages import language_of

_MAX_OTHER_BYTES = 200_000
"""A larger file in no known language is data."""
_SECRET_NAME = re.compile(
    r"\.env([._-].*)?|.*\.env|\.envrc|\.dev\.vars|\.(netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials|my\.cnf|s3cfg)"
    r"|_netrc|\.dockercfg|\.yarnrc(\.yml)?|\.vault-token|kubeconfig|auth\.json|wp-config\.php|id_(rsa|dsa|ecdsa|ed25519).*"
    r"|.*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|gpg|asc|ovpn|tfvars(\.json)?|tfstate(\.backup)?|secrets?)",
    re.IGNORECASE,
)
# These words mark data as secret. In the name of a source file or a document they are only its subject.
_SECRET_DATA = re.compile(
    r"(^|[/._-])(secrets?|credentials?|passwords?|service[_-]?account|(api|private)[_-]?keys?)([/._-]|$)",
    re.IGNORECASE,
)
_SECRET_FOLDERS = {".ssh", ".aws", ".gnupg", ".kube", ".docker"}
_PRIVATE_KEY = re.compile(rb"PRIVATE KEY(?: BLOCK)?-----(?:\s|\\n){1,40}[\w+/:, -]{20}")
# A saved trace or packet quotes its question, and would outrank the source when that is asked again.
_OWN_JSON = re.compile(rb'\{\s+(?:"format": \d+,\s+)?"question": ".*",\s+"(?:root|judge)": ')


def is_secret(path: str) -> bool:
    """Whether the path alone suggests keys or passwords. Such a file is never indexed, judged or cited."""
    *folders, name = path.split("/")
    if _SECRET_NAME.fullmatch(name) or not _SECRET_FOLDERS.isdisjoint(folders):
        return True
    return not language_of(name) and not is_markdown(name) and bool(_SECRET_DATA.search(path))


def holds_key(path: str, data: bytes) -> bool:
    """Whether it is data with a private key in it, whatever its name."""
    return not language_of(path) and bool(_PRIVATE_KEY.search(data))


def is_searchable_text(path: str, data: bytes) -> bool:
    """Whether a file that is `searchable` by its name is so by its content too."""
    made = content_kind(path, data)
    wanted = made == "written" or (made == "generated" and is_copied(path))
    return wanted and not holds_key(path, data) and not _OWN_JSON.match(data)


def is_markdown(path: str) -> bool:
    return path.endswith((".md", ".mdx", ".markdown"))


def searchable(snapshot: Snapshot) -> list[str]:
    """Vendored, generated and compiled files count only where there is no other source, as in a published package."""
    readable = [
        path
        for path, file in snapshot.files.items()
        if file.blob and (language_of(path) or (file.size <= _MAX_OTHER_BYTES and not is_media(path)))
        if not is_secret(path)
    ]
    compiled = {path.removesuffix(".map") for path in snapshot.files if path.endswith(".map")}
    own = [path for path in readable if not is_copied(snapshot.inner(path)) and path not in compiled]
    return own if _has_source(own) or not _has_source(readable) else readable


def is_code(path: str) -> bool:
    """Whether it is in a known language, and can hold more than declarations."""
    return bool(language_of(path)) and not path.endswith((".d.ts", ".d.cts", ".d.mts", ".pyi"))


def _has_source(paths: Iterable[str]) -> bool:
    return any(map(is_code, paths))
