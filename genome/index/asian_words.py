"""Words of Chinese, Japanese, Korean and Thai, where spaces do not separate words from their particles.

Particles, endings and question words are dropped, and pairs of the remaining characters stand in for words.
"""

import re
from collections.abc import Iterator

_HAN, _KATAKANA, _HIRAGANA = "\u3005\u3400-\u9fff", "\u30a1-\u30fa\u30fc", "\u3041-\u309f"
_HANGUL, _THAI = "\uac00-\ud7a3", "\u0e01-\u0e4e"
UNSPACED = _HAN + _KATAKANA + _HIRAGANA + _HANGUL + _THAI
"""For use inside a regular expression's square brackets."""

_RUN = re.compile(
    rf"(?P<han>[{_HAN}]+)|(?P<hangul>[{_HANGUL}]+)|(?P<paired>[{_KATAKANA}]+|[{_THAI}]+)"
    rf"|(?P<hiragana>[{_HIRAGANA}]+)|[^\W{UNSPACED}]+"
)
# A Japanese compound is written with and without the kana inside it: 読み込み and 読込.
_INNER_KANA = re.compile(rf"(?<=[{_HAN}])[いえきぎけげしちびみめりれ](?=[{_HAN}])")
_JAPANESE_WORD = re.compile(f"[{_HAN}{_KATAKANA}]")
_CHINESE_FILLER = re.compile(
    "[在从從]?哪[里裡裏儿兒个個些]?|[为為]?什[么麼]|怎[么麼样樣][样樣]?|如何|是否|请问|請問|[这這那][个個些]"
    "|[的了是吗嗎呢吧]"
)
_KOREAN_FILLER = re.compile("(?:어디|어떻|어떤|어느|무엇|무슨|언제|있|없).*|왜|뭐.*")
_KOREAN_VERB = re.compile(
    "(?<=..)(?:[하한할합해했되된될됩돼됐]|시[키킨킵켜]|인[가지]|입니|이[다란]).*|^[하합해했되됩].?[다는요까]$"
)
_KOREAN_PARTICLE = re.compile(
    "(?:들?(?:에서|에게|으로|부터|까지|처럼|보다|마다|[에로와과])[는은의도만]?|들?[은는을를이가의도만]|들)$"
)
_ONLY_PARTICLES = "은는을를"  # the others also end common nouns, as in 결과 and 추가


def split_scripts(text: str) -> Iterator[tuple[str, bool]]:
    """Each piece of the text, and whether it is a finished word. Others are identifiers in a spaced script."""
    has_other_words = bool(_JAPANESE_WORD.search(text))
    for run in _RUN.finditer(_INNER_KANA.sub("", text)):
        if run.lastgroup is None:
            yield run[0], False
        elif run.lastgroup != "hiragana" or not has_other_words:  # beside other words, hiragana is grammar
            yield from ((word, True) for word in _words(run.lastgroup, run[0]))


def _words(script: str, run: str) -> list[str]:
    if script == "hangul":
        return _korean_words(run)
    pieces = _CHINESE_FILLER.split(run) if script == "han" else [run]
    return [pair for piece in pieces for pair in _pairs(piece)]


def _korean_words(word: str) -> list[str]:
    if _KOREAN_FILLER.fullmatch(word):
        return []
    if (stem := _KOREAN_VERB.sub("", word)) != word:
        return _pairs(stem)
    stem = _KOREAN_PARTICLE.sub("", word)
    if len(stem) == 1 and len(word) > 1 and word[1] not in _ONLY_PARTICLES:
        return [stem, word[:2]]
    # With no particle after it, 만족도 loses its last syllable, so the pairs that it keeps have to match.
    return _pairs(stem)


def _pairs(piece: str) -> list[str]:
    return [piece[start : start + 2] for start in range(max(len(piece) - 1, bool(piece)))]
