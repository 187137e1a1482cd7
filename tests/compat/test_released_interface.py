"""A program written against a release keeps working. Each folder here holds what `interface.py` saw in one."""

import json
from pathlib import Path

import pytest

from . import interface

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/names.json"))


def frozen(name):
    return [json.loads((release / f"{name}.json").read_text()) for release in RELEASES]


def accepts_same_calls(old, new):
    """Whether every call that fits the old parameters fits the new."""
    positional = [[each.rstrip("=") for each in side if each[0] not in "*."] for side in (old, new)]
    required = [{each.lstrip("*") for each in side if each[-1] not in "=."} for side in (old, new)]
    named = [{each.strip("*=") for each in side} for side in (old, new)]
    in_order = positional[1][: len(positional[0])] == positional[0]
    return in_order and required[1] <= required[0] and named[0] <= named[1]


@pytest.mark.parametrize(
    ("new", "fits"),
    [
        (["a", "b=", "c=", "*d=", "*e="], True),
        (["a", "c=", "b=", "*d="], False),
        (["a", "b", "*d="], False),
        (["a", "b="], False),
        (["a", "b=", "*d=", "*e"], False),
    ],
)
def test_a_change_of_parameters_is_judged_by_the_calls_that_it_breaks(new, fits):
    assert accepts_same_calls(["a", "b=", "*d="], new) == fits


@pytest.mark.parametrize("released", frozen("names"))
def test_public_names_take_the_same_calls(released):
    now = interface.names()
    assert released.keys() - now.keys() == set()
    assert [name for name, old in released.items() if old and not accepts_same_calls(old, now[name])] == []


@pytest.mark.parametrize("released", frozen("flags"))
def test_commands_keep_their_flags(released):
    now = interface.flags()
    assert [(line, flag) for line, flags in released.items() for flag in flags if flag not in now[line]] == []


def test_json_output_keeps_its_fields_and_the_report_its_verdicts(tmp_path):
    printed = interface.outputs(interface.sample_project(tmp_path / "project"))
    for released in frozen("fields"):
        lost = {line: {*fields} - interface.fields(printed[line]) for line, fields in released.items()}
        assert {line: fields for line, fields in lost.items() if fields} == {}
    report = printed[interface.JSON_COMMANDS[0]]
    for released in frozen("report"):
        assert report["format"] == released["format"]
        assert report["corpus"]["sessions"] == released["corpus"]["sessions"]
        for name, hook in released["hooks"].items():
            assert [report["hooks"][name][key] for key in ("verdict", "source", "basis")] == [
                hook[key] for key in ("verdict", "source", "basis")
            ]
