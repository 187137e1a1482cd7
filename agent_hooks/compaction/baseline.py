"""The size at which each session's agent would compact today if the suite had set nothing."""

import math
from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cache

from agent_hooks.base.repo import Repo
from agent_hooks.compaction.agents import SIZE_SETTINGS
from agent_hooks.compaction.record import OTHER_HOSTS, SizeRecord, record_of
from agent_hooks.hosts import NAMES
from agent_hooks.live.holdout import SIZE_BY_SESSION
from agent_hooks.simulation import AgentSize, Sample

_NEAR = 0.95
"""The last prompt before a compaction is a little under the size."""


def size_in_session(record: SizeRecord, host: str, started: datetime | None) -> int | None:
    """The size that the suite had set for a session, if any."""
    return record.size_at(OTHER_HOSTS if _asks_for_size(host) else host, started)


class Baseline:
    """Some models come with a small or a large window, and a log shows which only by the size of its prompts.

    The hook keeps prompts small, so `largest_prompts` carries the largest seen for each model from trial to trial.
    """

    def __init__(self, repo: Repo, samples: Sequence[Sample], largest_prompts: Mapping[str, int]) -> None:
        self._record = record = record_of(repo)
        self._user_size = cache(lambda host: SIZE_SETTINGS[host].user_size(repo, record.read_original))
        self.largest_prompts = dict(largest_prompts)
        for each in samples:
            self.largest_prompts[each.model] = max(
                each.largest_prompt, self.largest_prompts.get(each.model, 0)
            )

    def of(self, sample: Sample) -> AgentSize | None:
        """None if only the log could tell, and the suite had changed when that session compacted."""
        ours = size_in_session(self._record, sample.host, sample.started)
        if sample.host not in SIZE_SETTINGS:
            return None if ours else AgentSize(can_change=_asks_for_size(sample.host))
        setting, chosen = SIZE_SETTINGS[sample.host], self._user_size(sample.host)
        if chosen and math.isinf(chosen.tokens):
            return AgentSize(can_change=False)
        was_cut_short = ours and sample.largest_prompt >= _NEAR * ours
        largest = self.largest_prompts[sample.model] if was_cut_short else sample.largest_prompt
        tokens = setting.default(sample.model, largest)
        # A size above the default has an effect only with a model that can take such a prompt.
        if chosen and (chosen.tokens < tokens or largest > tokens):
            tokens = round(chosen.tokens)
        return AgentSize(tokens, can_change=not (chosen and chosen.is_binding))


def _asks_for_size(host: str) -> bool:
    """Through our plugin, or as a Python loop."""
    return host in SIZE_BY_SESSION or host not in NAMES
