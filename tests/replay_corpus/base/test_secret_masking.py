"""The keys here are made up, and are joined at run time so that scanners do not take them for real."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from replay_corpus.base.secrets import MASK, mask_data, mask_secrets, rules

BODY = "q7Zp2Lk9Xw4Rt8Vb3Nm6"
PREFIXES = ["sk-", "sk-ant-api03-", "sk-proj-", "sk_live_", "ghp_", "github_pat_", "glpat-", "gsk_", "xai-",
            "hf_", "AIza", "ya29.", "xoxb-", "npm_", "nvapi-"]  # fmt: skip
TOKENS = [prefix + BODY for prefix in PREFIXES] + [
    "AKIA" + "Q7ZP2LK9XW4RT8VB",
    "sk-" + "a" * 40,
    f"eyJ{BODY}.eyJ{BODY}.{BODY}",
    "0a1b" * 8 + "." + BODY[:16],
    BODY * 2,
]


@pytest.mark.parametrize("token", TOKENS)
@pytest.mark.parametrize("around", ["{}", "Bad key: {}.", '{{"k":"line\\n{}"}}', "密钥{}无效"])
def test_tokens_are_known_by_their_shape(token, around):
    assert mask_secrets(around.format(token)) == around.format(MASK)


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("Authorization: Bearer {}", "opaque"),
        ("'authorization': 'Basic {}'", "dXNlcjpwYXNz"),
        ("x-api-key: {}", "0a1b2c3d4e5f6a7b"),
        ("postgres://admin:{}@db.example.com/app", "p@ssword"),
        ("https://example.com/v1?alt=sse&key={}", "abcdefgh"),
        ("https://example.com/v1?access_token={}&x=1", "abcd1234efgh"),
        ("https://example.com/v1?api_key={}&x=1", "justletters"),
        ("https://example.com/hook?token={}", "justletters"),
        ("<password>{}</password>", "swordfish"),
        ("mysql -h db -uroot -p{} shop", "swordfish"),
        ("aws configure set aws_secret_access_key {}", "abc/DEF+gh" * 4),
        ("SECRET_KEY_BASE={}", "0a1b2c3d" * 4),
        ("  POSTGRES_PASSWORD: {}\n", "swordfish"),
        ("export DB_PASSWORD={}", "swordfish"),
        ("AWS_SECRET_ACCESS_KEY={}", "abc/DEF+ghi/JKL"),
        ('password = "{}"', "open sesame"),
        ('client_secret: str = "{}"', "justletters"),
        ('{{\\"apiKey\\": \\"{}\\"}}', "justletters"),
        ("password: {}", "hunter2"),
        ("Incorrect API key provided: {}. See the docs", "0a1b2c3d4e5f6a7b"),
        ("curl -u me:{} example.com", "swordfish"),
        ("Cookie: {}", "session=abcdef; theme=dark"),
        ("database:\n  password: {} # change it\n", "correct horse battery"),
        ("password = {}\r\n", "p&ss,w;rd"),
        ("password: {}", "my_password"),
        ("password: {}", "1234"),
        ("password={}", "self.made"),
        ("password={}", "Tr0ub(4dor"),
        ("password: {}", "/x9+abc"),
        ("password: {}", "!hunter"),
        ('password: "{}"', "it's \\\" odd"),
        ("mysql --password='{}' shop", "open sesame"),
        ("password={}", "x" * 500),
    ],
)
def test_secrets_are_known_by_what_precedes_them(text, secret):
    assert mask_secrets(text.format(secret)) == text.format(MASK)


@pytest.mark.parametrize("secret", ["swordfish", "Swordfish", "sw0rd-f1sh!"])
@pytest.mark.parametrize(
    "text",
    [
        "password={}",
        "spring.mail.password={}\n",
        "  password: {}\n",
        "[db]\npasswd = {}\n",
        '"Server=db;Uid=sa;Password={};Pooling=true"',
        "host=db password={} user=app",
        "user=app,password={},host=db",
        "      - REDIS_PASS={}",
        "api_key: {}",
        "SLACK_BOT_TOKEN={}",
        '{{"text": "user: app\\npassword: {}\\nport: 1"}}',
        "Log in with password: {} and tell me what you see.",
        "**Password:** {}",
        "tool --db-password {} --verbose",
        "tool --token={}",
        '["tool", "--password", "{}"]',
        "sshpass -p {} ssh me@example.com",
        "redis-cli -h db -a {} ping",
        "requirepass {}",
        "ENV DB_PASSWORD {}",
        '<add key="SmtpPassword" value="{}"/>',
        "ALTER ROLE app WITH PASSWORD '{}';",
        "密码是{}，请保密",  # noqa: RUF001
        "パスワード: {}",
        "비밀번호: {}",
        "Пароль: {}",
        "contraseña={}",
        "Mot de passe : {}",
        "Passwort: {}",
    ],
)
def test_a_name_gives_away_any_value(text, secret):
    masked = mask_secrets(text.format(secret))
    assert masked == text.format(MASK)
    assert mask_secrets(masked) == masked


def example(rule):
    """The example as it is written, and as it should be masked."""
    return re.sub("[«»]", "", rule["example"]), re.sub("«.*»", MASK, rule["example"])


@pytest.mark.parametrize("rule", rules.load()["rule"], ids=lambda rule: rule["name"])
def test_each_rule_finds_its_own_example(rule):
    text, masked = example(rule)
    assert f"«{rules.compiled(rule['match']).search(text)['secret']}»" in rule["example"]
    assert any(word in text.lower() for word in rule["words"])
    assert mask_secrets(text) == masked


@pytest.mark.parametrize("name", rules.load()["names"])
def test_each_group_of_names_finds_its_own_example(name):
    rule = rules.load()["names"][name]
    text, masked = example(rule)
    assert rules.compiled(rule["match"]).search(text)
    assert mask_secrets(text) == masked


def test_each_name_in_another_language_holds_a_word_that_is_looked_for():
    group = rules.load()["names"]["password-in-other-languages"]
    names = re.split(r"\|(?![^(]*\))", group["match"])
    assert [name for name in names if not any(word in name for word in group["words"])] == []


@pytest.mark.parametrize("ending", ["\nQ7z=\n-----END RSA PRIVATE KEY-----\n", ""])
@pytest.mark.parametrize("spell", [str, json.dumps])
def test_a_private_key_is_masked_and_its_lines_are_kept(ending, spell):
    text = spell(
        "-----BEGIN RSA "
        + "PRIVATE KEY-----\n"
        + "MIIE/abc+def/ghi/jkl\n" * 2
        + "mno/pqr/stu/vwx/yz"
        + ending
    )
    masked = mask_secrets(text)
    assert not any(part in masked for part in ("MIIE", "vwx", "Q7z"))
    assert (masked.count("\n"), masked.count("\\n")) == (text.count("\n"), text.count("\\n"))


@pytest.mark.parametrize(
    "text",
    [
        "token = next_token(lexer)",
        "def login(user: str, password: str, api_key=None): connect(password=password)",
        'api_key = os.environ["API_KEY"]',
        'API_KEY="${API_KEY}"',
        'f"Bearer {token}" is the bearer authentication scheme',
        '"max_tokens": 32000, prompt token count: 93854',
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
        "hf_hub_download_to_folder(task-runner-configuration)",
        "AbstractBase64EncodedRequestHandlerFactory2",
        "http://localhost:8080/a@b",
        "self.password = password\nself.token = given",
        "connect(\n    password=settings.db_password,\n    token=tok,\n)",
        "password: SecretStr\ntoken: Token\nsecret: Optional[str] = None",
        "interface Login {\n  password: string;\n  token?: AuthToken;\n}",
        "const user = { password: req.body.password, token: await sign(id) };",
        'saved["access_token"] = renewed\nconst clientSecret = this.#auth.clientSecret || "";',
        "password := os.Getenv(name)",
        "let password = input;",
        'if password == other or token != "":',
        'password = getpass("Password: ")',
        "    password: The password to sign in with.",
        "Unexpected token: identifier",
        'token = "("',
        'CACHE_KEY = "users"',
        "password: ${DB_PASSWORD}\ntoken: ${{ secrets.TOKEN }}",
        'parser.add_argument("--password", help="Use --password to give it")',
        "docker login --password-stdin; mkdir -p build; psql --no-password shop",
        "PWD=/srv/app\nmax_token=4096\nfirst_pass = true",
        "Token::Ident(name) => next()",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert mask_secrets(text) == text


def test_a_fields_name_can_give_its_value_away():
    data = {"headers": {"X-Api-Key": "abc"}, "items": ["sk-" + BODY, 3], "max_tokens": "many"}
    assert mask_data(data) == {"headers": {"X-Api-Key": MASK}, "items": [MASK, 3], "max_tokens": "many"}


@given(
    st.lists(st.sampled_from([*TOKENS, "password=", '"', "Bearer ", "x1y2z3w4v5u6"]) | st.text(max_size=5))
)
def test_no_token_survives_and_no_line_is_lost(parts):
    text = " ".join(parts)
    masked = mask_secrets(text)
    assert BODY[:16] not in masked
    assert masked.count("\n") == text.count("\n")
