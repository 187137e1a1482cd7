"""The keys here are made up."""

import re

import pytest

from replay_corpus.base.secrets import mask_secrets, rules
from replay_corpus.base.secrets.bulk import masked_texts

EXAMPLES = [
    re.sub("[«»]", "", each["example"]) for each in (*rules.load()["rule"], *rules.load()["names"].values())
]
BODY = "q7Zp2-Lk9Xw4_Rt8Vb3Nm6"
PREFIXES = re.findall(r"\w+[-_]", " ".join(" ".join(rule["words"]) for rule in rules.load()["rule"][:2]))
NAMES = """password DB_PASS dbPwd db_pw pswd passphrase passcode apiKey secret_key_base SECRET STRIPE_KEY token _auth
credentials jwt.secret.key psk client-key-data PASSWORD_ADMIN password_confirmation
senha clave contrasena contraseña mot_de_passe mdp Kennwort Passwort wachtwoord hasło
lösenord salasana adgangskode passord heslo şifre parola Пароль 密码 비밀번호 パスワード""".split()  # noqa: SIM905
FORMS = ["{}=swordfish12", '  "{}": "swordfish12",', "**{}:** swordfish12", "x --{} swordfish12",
         "<{0}>swordfish12</{0}>", "ENV {} swordfish12", '     7\t#define {} "swordfish12"',
         "{}: |\n  swordfish12", "- name: {}\n  value: swordfish12", "env.get('{}', 'swordfish12')",
         "env.{} || 'swordfish12'", "{} := \"swordfish12\"", "the {} is 0a1b2c3d4e5f6a7b"]  # fmt: skip
OTHERS = ["AKIA" + "QQZPPLKKXWWRTTVB", "q7Zp2Lk9Xw4Rt8Vb3Nm6" * 2, "AIza" + BODY, "dapi" + "0a1b" * 8,
          "-----BEGIN " + "PRIVATE KEY-----\n" + "MIIE/abc+def/ghi/jkl\n" * 3]  # fmt: skip


@pytest.mark.parametrize("around", ["{}", "größe → 1\n{}\nlast line", "first\r\n{}\r\n"])
def test_masking_in_bulk_hides_all_that_masking_each_text_does(around):
    named = [form.format(name) for name in NAMES for form in FORMS]
    texts = [
        around.format(text) for text in (*EXAMPLES, *named, *OTHERS, *(each + BODY for each in PREFIXES))
    ]
    expected = {text: masked for text in texts if (masked := mask_secrets(text)) != text}
    assert len(expected) > 200
    found = masked_texts([*texts, "token = get_token()", ""])
    assert [text for text in {*found, *expected} if found.get(text) != expected.get(text)] == []
