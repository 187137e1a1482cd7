"""The secrets here are made up. In each example, « and » mark what must be masked."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from genome.files.masking import mask_file
from replay_corpus.base.secrets import MASK

TOKEN = "ghp_" + "a1B2c3D4e5" * 3
KEY_START, KEY_END = (f"-----{word} RSA PRIVATE " + "KEY-----" for word in ("BEGIN", "END"))
SECRETS = [
    ("db.yml", "db:\n  password: «open sesame» # change it\n  host: db\n"),
    ("db.yml", "password: «Token.of(mine»\npwd: «12»\nsecret: &shared «swordfish»\n"),
    ("db.yml", "a:\n  password: |\n    «one»\n\n    «two: 2»\n  host: db\n"),
    ("db.yml", "password:\n  «swordfish»\nhost: db\n"),
    ("db.yml", "password: «one»\n  «two»\nhost: db\n"),
    ("db.yml", "password: \"«one»\n  «two»\"\nsecret: '«it''s»'\n"),
    ("db.yml", "db: {user: app, password: «sword fish», port: 1}\n"),
    ("db.yml", 'api_keys:\n- «one»\n- "«two»"\nhosts:\n- db\n'),
    ("db.yml", "passwords:\n  admin: «one»\n  guest: «two»\nhost: db\n"),
    ("db.yml", "password:\n  type: text\n  value: «swordfish»\n"),
    ("db.yml.erb", "password: <%= ENV.fetch('DB_PASSWORD') { '«swordfish»' } %>\n"),
    (
        "compose.yaml",
        'environment:\n  - DB_PASSWORD=«sword fish»\n  - "API_TOKEN=«swordfish»"\n  - A=${DB_PASS:-«fish»}\n',
    ),
    ("compose.yaml", "command:\n  - --password\n  - «swordfish»\n  - --verbose\n"),
    ("pod.yaml", "env:\n- name: DB_PASSWORD\n  value: «swordfish»\n- name: HOST\n  value: db\n"),
    ("pod.yaml", "env:\n- value: «swordfish»\n  name: DB_PASSWORD\n- value: db\n  name: HOST\n"),
    ("all.yaml", "kind: Secret\ndata:\n  url: «c3dvcmQ=»\n---\nkind: ConfigMap\ndata:\n  url: db\n"),
    ("app.json", '{"db":{"password":"«a\\"b»","port":1,"pass":«1234»},"clientSecret":\n"«two words»"}'),
    ("app.json", '{"apiKeys": [\n  "«one»",\n  "«two»"\n], "host": "db"}'),
    (
        "app.json",
        '{"Default": "Server=db;User Id=sa;Password=«sword fish»;", "Jwt": {"Key": "«Xk29madeUp41»"}}',
    ),
    ("app.json", '{"inner": "{\\"password\\": \\"«swordfish»\\"}", "auth": "«dXNlcj1wYXNz0A==»"}'),
    (
        ".mcp.json",
        '{"args": [\n"--api-key",\n"«swordfish»",\n"--port"], "headers": {"Authorization": "Bearer «opaque»"}}',
    ),
    ("app.toml", 'password = """\n«one»\n«two»"""\ndb = { secret = \'«x y»\', port = 1 }\n'),
    ("app.ini", "[db]\npassword = «a;b #c»\n  «more»\nhost = db\n"),
    ("app.properties", "db.password=«one\\»\n«two»\nmail.password «swordfish»\nhost=db\n"),
    ("redis.conf", "port 1\nrequirepass «swordfish»\n"),
    (
        "web.config",
        '<add key="ApiKey" value="«one»"/>\n<add value="«two»" key="Password"/>\n<db password="«3»"/>',
    ),
    ("pom.xml", "<password>\n  «one»\n</password>\n<secret><![CDATA[«t<wo»]]></secret>\n<host>db</host>"),
    (
        "beans.xml",
        '<property name="password">«one»</property>\n<name>db.password</name>\n<value>«two»</value>',
    ),
    ("Info.plist", "<key>API_KEY</key>\n<string>«swordfish»</string>\n<key>Host</key>\n<string>db</string>"),
    ("users.csv", 'name,password,role\nann,«one»,admin\nbo,"«t,wo»",guest\n'),
    ("main.tf", 'password = "«one»"\nsecret = <<EOT\n«two»\nEOT\ntoken = var.token\n'),
    ("main.tf", 'variable "db_password" {\n  type = string\n  default = "«one»"\n}\n'),
    ("Dockerfile", "ENV DB_PASSWORD=«swordfish»\nRUN make\n"),
    ("deploy.sh", 'export API_TOKEN=«swordfish»\nmysql -u app -p«swordfish» shop\nTOKEN="$1"\n'),
    ("shop/settings.py", "DB = {'PASSWORD': '«swordfish»'}\nSECRET_KEY = (\n  read_key()\n)\n"),
    ("app.py", f'client = Client("«{TOKEN}»")\npassword = "«Xk29madeUp41»"\n'),
    ("app.py", 'connect("postgres://app:«pa$s»@db/shop")\n'),
    ("app.py", 'connect("host=db user=app password=«swordfish» port=1")\n'),
    ("app.py", f'KEY = """{KEY_START}\n«{"MIIEabcd" * 4}»\n«{"MIIEefgh" * 4}»\n{KEY_END}"""\n'),
    ("App.cs", 'var db = new Db("Server=db;Uid=sa;Pwd=«swordfish»");\n'),
    ("App.java", 'open("jdbc:mysql://db/shop?user=app&password=«swordfish»&ssl=true");\n'),
    ("main.go", 'sql.Open("mysql", "app:«swordfish»@tcp(db:3306)/shop")\n'),
    ("README.md", "Use redis://:«swordfish»@cache, or amqp://me@example.com:«ab/cd»@queue\n"),
    ("db.yml", "url: mysql2://app:«a/b?c»@db/app\npassword_admin: «swordfish»\nsalt: «swordfish»\n"),
    ("ci.yml", "pat: «abcd1234efgh99»\npath: src/app\n\ngithubPat: «abcd1234efgh99»\n"),
    ("app.properties", "jwt.secret.key=«swordfish»\n"),
    ("app.json", '{"Jwt": {\n"Issuer": "me",\n"Key": "«SomeWords»"}, "auth": "«dXNlcjpwYXNzd29yZA==»"}'),
    ("app.json", '{"env": {"GITHUB_PAT": "«swordfish»", "CLIENT_SECRET_GOOGLE": "«swordfish»"}}'),
    ("compose.yml", 'test: ["CMD", "mysqladmin", "ping", "-p«swordfish»"]\n'),
    ("build.gradle", "release {\n  storePassword '«swordfish»'\n  keyAlias 'upload'\n}\n"),
    ("app.edn", '{:db {:user "app" :password "«swordfish»"}}'),
    ("sys.config", '[{app, [{password, "«swordfish»"}]}].'),
    ("secrets.h", '#define WIFI_PASSWORD "«swordfish»"\n'),
    ("knexfile.js", "module.exports = {user: 'app', password: '«swordfish»'}\n"),
    ("src/config/db.ts", "export const db = {password: '«swordfish»'}\n"),
    ("DbConfig.java", 'static final String DB_PASSWORD = "«swordfish»";\n'),
    ("nginx.conf", 'fastcgi_param DB_PASSWORD «swordfish»\nproxy_set_header Authorization "Basic «dXNl»";\n'),
    ("wg0.conf", "PresharedKey = «swordfish=»\n"),
    ("AndroidManifest.xml", '<meta-data android:name="maps.API_KEY" android:value="«swordfish»"/>\n'),
    ("res/values/strings.xml", '<string name="api_key">«swordfish»</string>\n'),
    ("Makefile", "DB_PASSWORD ?= «swordfish»\n\nreset-password: build\n"),
    ("app.js", f"use('«hvs.{TOKEN[4:]}»', '«dckr_pat_{TOKEN[4:]}»', '«rk_test_{TOKEN[4:]}»')\n"),
]
ORDINARY = [
    ("BUILD", "token = get_token()\n"),
    ("action.yml", "inputs:\n  token:\n    description: The token\n    default: ${{ github.token }}\n"),
    ("app.yml", "auth: basic\npassword_file: db_password\nsecret_name: production\nkey: production\n"),
    ("nginx.conf", "proxy_pass http://backend;\nfastcgi_pass php:9000;\n"),
    ("Cargo.toml", 'csrf-token = { version = "9", features = [] }\n'),
    ("run.sh", 'API_KEY=`cat key`\necho "PASS: all is well"\ndocker run -v "$PWD:/work" app\npass "done"\n'),
    ("run.ps1", "$Token = Read-Token $path\n"),
    ("config/routes.rb", "get 'password' => 'passwords#new'\n"),
    ("config.ts", "const THEME_STORAGE_KEY = 'chosen-theme';\n"),
    ("tokenizer.json", '{"pad_token": "[PAD]"}'),
    ("app.py", 'token = get_token()\npassword = "password123"\nconnect(host=host, password=password)\n'),
    ("app.py", 'url = f"postgres://{user}:{password}@db"\ndsn = "Server=%s;Password=%s;" % pair\n'),
    ("app.ts", "const token = sha256Of2Parts;\nconst dsn = `host=${host} password=${password}`;\n"),
    ("app.go", 'fmt.Sprintf("%s:%s@tcp(%s)/shop", user, password, host)\n'),
    ("settings.py", 'SECRET_KEY = os.environ["SECRET_KEY"]\npassword = getpass("Password: ")\nname = "x"\n'),
    (
        "db.yml",
        "password: ${DB_PASSWORD}\nsecret: <%= ENV['S'] %>\ntoken: *shared\npwd: !Ref Pwd\npass:\nhost: db\n",
    ),
    ("ci.yml", "permissions:\n  id-token: write\nwith:\n  token: ${{ secrets.TOKEN }}\n  key: cache\n"),
    (
        "api.yml",
        "password:\n  type: string\n  minLength: 8\nmax_tokens: 100\ntoken_url: https://example.com/v1a2\n",
    ),
    ("package.json", '{"dependencies": {"jsonwebtoken": "^9.0.0"}, "password": ""}'),
    ("package.json", '{"exports": {"./token": {"default": "./src/token.ts"}}}'),
    ("check.sh", '[ -n "${API_KEY:-}" ] || exit 1\n'),
    ("locales/en.json", '{"password": "Your password"}'),
]


def plain(example):
    return re.sub("[«»]", "", example)


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("path", "example"), SECRETS + ORDINARY)
def test_exactly_the_secrets_are_masked(path, example, ending):
    example = example.replace("\n", ending)
    assert mask_file(path, plain(example)) == re.sub("«.*?»", MASK, example)


@pytest.mark.parametrize(("path", "example"), SECRETS)
def test_each_line_alone_is_masked_as_it_is_in_the_whole_file(path, example):
    text = plain(example)
    lines = [mask_file(path, text, *line.span()) for line in re.finditer(r".*\n|.+", text)]
    assert "".join(lines) == re.sub("«.*?»", MASK, example)


@given(
    st.sampled_from(sorted({path for path, _ in SECRETS})),
    st.lists(st.sampled_from([*"\n\n \"'[]{}:=|\\,<>-", "password", "password: ", "x1y2", f" {TOKEN} "])),
)
def test_no_line_is_lost_and_no_token_survives(path, parts):
    text = "".join(parts)
    masked = mask_file(path, text)
    assert masked.count("\n") == text.count("\n")
    assert TOKEN not in masked
