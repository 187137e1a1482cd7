import pytest

from genome.index.words import look_up, pack, words


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("retry", "retried"),
        ("run", "running"),
        ("validate", "validation"),
        ("parseHTTPHeaders", "parse_http_headers"),
        ("ｃａｃｈｅ", "the caches"),  # noqa: RUF001
        ("在庫を引き当てる", "在庫の引当はどこですか"),
        ("ﾕｰｻﾞｰが登録", "ユーザーを登録する"),
        ("计算订单的运费", "在哪里计算订单 运费了吗"),
        ("배송비를 계산한다", "배송비는 어디에서 계산하나요"),
        ("값을 저장합니다", "값은 왜 저장되는가"),
    ],
)
def test_two_ways_to_say_it_give_the_same_words(one, other):
    assert words(one) == words(other) != []


@pytest.mark.parametrize(
    ("part", "whole"),
    [
        ("Parsing the HTTP headers", "parseHTTPHeaders"),
        ("url", "allowedURLs"),
        ("s3", "copy to S3"),
        ("缓存", "清理缓存文件"),
        ("TaggedSerializer", "请修改TaggedSerializer让它支持集合"),
        ("결과를", "처리 결과"),
    ],
)
def test_a_word_is_found_inside_others(part, whole):
    assert set() < set(words(part)) < set(words(whole))


@pytest.mark.parametrize("filler", [0, 100])
def test_a_packed_file_counts_its_words(filler):
    (cache,), (basket,) = words("cache"), words("basket")
    text = b"cached caches\xff\n cache.key " + b" ".join(b"%d" % (100 + number) for number in range(filler))
    assert look_up(pack(text), frozenset([cache, basket])) == (4 + filler, {cache: 3})
