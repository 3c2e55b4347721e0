"""How many requests and tokens some stages will ask of each language model's API."""

from collections.abc import Collection, Iterator

from teachback.config.models import Runtime
from teachback.corpus.sources.amounts import Amount
from teachback.pipeline.graph import Graph
from teachback.planning.sizes import rounded
from teachback.planning.workload import Workload
from teachback.stages.data.llm import PromptLlm

# Fewer than in English: these models' tokenisers have few pieces for languages with little text.
_CHARACTERS_A_TOKEN = 3
_TOKENS_AROUND_A_MESSAGE = 5


def api_usage(graph: Graph, pending: Collection[str], runtime: Runtime) -> Iterator[str]:
    """Sentences for `plan`."""
    workload, jobs = Workload(graph), {name: stage.job for name, stage in graph.stages.items()}
    asked = [each for name in pending for each in jobs[name].asks]
    for llm in (job for job in jobs.values() if isinstance(job, PromptLlm)):
        own = (x for x in asked if x.system == llm.out)
        text = sum((workload.of(x.text).at_most(x.max_lines) * x.share for x in own), Amount())
        if not text.lines:
            continue
        model, written = llm.settings, text.characters / _CHARACTERS_A_TOKEN
        each = len(model.instruction) / _CHARACTERS_A_TOKEN
        each += _TOKENS_AROUND_A_MESSAGE * (2 * model.examples + 3)
        read = each * text.lines + (2 * model.examples + 1) * written
        yield (
            f"pretrained.{llm.name} sends about {rounded(text.lines):,} requests to {model.host}, "
            f"with {rounded(read):,} tokens in and {rounded(written):,} out, besides any reasoning."
        )
    if asked:
        if workload.lacks_downloads:
            yield "That leaves out text that is still to be downloaded."
        limit = f"is {runtime.api_token_limit:,}" if runtime.api_token_limit else "is not set"
        yield f"Stored replies are not asked for again. runtime.api_token_limit {limit}."
