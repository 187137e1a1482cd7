"""Telling the files that hold keys and passwords. They are never indexed, judged or cited."""

import re
from functools import lru_cache

from genome._files.extensions import is_source
from genome._files.notebook import is_notebook
from genome._files.text import read_text
from genome._parsing.languages import language_of

_ALWAYS_SECRET = re.compile(r"\.env(?:[._-].*)?|wp-config\.php", re.IGNORECASE)
_SECRET_NAME = re.compile(
    r".*\.env|\.envrc|\.dev\.vars|\.(netrc|npmrc|pypirc|pgpass|htpasswd|git-credentials|my\.cnf|s3cfg)"
    r"|_netrc|\.dockercfg|\.yarnrc(\.yml)?|\.vault-token|kubeconfig|auth\.json|id_(rsa|dsa|ecdsa|ed25519).*"
    r"|.*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|gpg|asc|ovpn|tfvars(\.json)?|tfstate(\.backup)?|secrets?)",
    re.IGNORECASE,
)
# These words mark data as secret. In the path of a source file they are only its subject.
_SECRET_WORD = re.compile(
    r"(^|[/._-])(secrets?|credentials?|passwords?|service[_-]?account|(api|private)[_-]?keys?)([/._-]|$)",
    re.IGNORECASE,
)
_SECRET_FOLDERS = {".ssh", ".aws", ".gnupg", ".kube", ".docker"}
# Source that has no extension of its own: build files, manifests, and commands in a folder of them.
_OTHER_SOURCE = re.compile(
    r"(?:^|/)(?:(?:Docker|Make|Rake|Gem|Jenkins|Just|just)file|BUILD(?:\.bazel)?|CMakeLists\.txt|go\.mod|pom\.xml"
    r"|(?:package|tsconfig|composer)\.json|(?:Cargo|pyproject)\.toml|[^/]*\.csproj|(?:s?bin|libexec)/[^/.]+)$"
)
_PRIVATE_KEY = re.compile(rb"PRIVATE KEY(?: BLOCK)?-----(?:\s|\\n){1,40}[\w+/:, -]{20}")


@lru_cache(maxsize=50_000)
def has_secret_path(path: str) -> bool:
    folder, _, name = path.rpartition("/")
    if _ALWAYS_SECRET.fullmatch(name):
        return True
    if is_source(name):
        return False
    if _SECRET_NAME.fullmatch(name):
        return True
    is_suspect = _SECRET_WORD.search(path) or not _SECRET_FOLDERS.isdisjoint(folder.split("/"))
    return bool(is_suspect) and not _OTHER_SOURCE.search(path)


def holds_key(path: str, data: bytes) -> bool:
    """Whether it has a private key in it, and is not parsed source, in which a key is most often a test's."""
    if is_notebook(path):
        return b"PRIVATE KEY" in data and bool(_PRIVATE_KEY.search(read_text(path, data).text))
    return not language_of(path) and bool(_PRIVATE_KEY.search(data))
