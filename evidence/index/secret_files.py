"""Recognising the files that hold keys and passwords. They are never indexed, judged or cited."""

import re
from functools import lru_cache

from genome.files.extensions import is_data, is_source
from genome.files.notebook import is_notebook
from genome.files.text import FileText
from genome.parsing.languages import language_of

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
# In these, any file that is not known to be source is taken for a secret.
_SECRET_FOLDERS = {".ssh", ".aws", ".gnupg", ".kube", ".docker", "secrets", ".secrets", "credentials"}
# Source that is written in a data format, or has no extension: build files, workflows, layouts and translations.
_OTHER_SOURCE = re.compile(
    r"(?:^|/)(?:(?:Docker|Make|Rake|Gem|Jenkins|Just|just)file|BUILD(?:\.bazel)?|CMakeLists\.txt|go\.mod|pom\.xml"
    r"|(?:package|tsconfig|composer)\.json|(?:Cargo|pyproject)\.toml|[^/]*\.csproj|(?:s?bin|libexec)/[^/.]+"
    r"|Dockerfile\.[^/]+|(?:\.github/(?:workflows|actions)/.*|(?:tasks|handlers)/[^/]+)\.ya?ml"
    r"|(?:res/(?:layout|menu|drawable|navigation)[^/]*/[^/]+|[^/]*[mM]apper[^/]*|views/[^/]+)\.xml"
    r"|(?:locales?|i18n|l10n|lang|messages|translations)/.*\.(?:json|ya?ml|properties))$"
)
_PRIVATE_KEY = re.compile(rb"PRIVATE KEY(?: BLOCK)?-----(?:\s|\\n){1,40}[\w+/:, -]{20}")


@lru_cache(maxsize=50_000)
def has_secret_path(path: str) -> bool:
    folder, _, name = path.rpartition("/")
    if _ALWAYS_SECRET.fullmatch(name):
        return True
    if is_source(name) or (name.lower() == "auth.json" and _OTHER_SOURCE.search(path)):
        return False
    if _SECRET_NAME.fullmatch(name):
        return True
    _, dot, extension = name.lstrip(".").rpartition(".")
    may_be_data = not dot or is_data(name) or _SECRET_WORD.search(extension)
    is_suspect = (may_be_data and _SECRET_WORD.search(path)) or not _SECRET_FOLDERS.isdisjoint(
        folder.split("/")
    )
    return bool(is_suspect) and not _OTHER_SOURCE.search(path)


def may_be_script(path: str) -> bool:
    """Whether it has a secret-looking path and no extension, so that a `#!` line would make it source."""
    return "." not in path.rpartition("/")[2] and has_secret_path(path)


def holds_key(file: FileText) -> bool:
    """Whether it holds a private key. Parsed source does not count, since a key there is usually test data."""
    is_parsed = language_of(file.path) and not is_notebook(file.path)
    return not is_parsed and bool(_PRIVATE_KEY.search(file.text))
