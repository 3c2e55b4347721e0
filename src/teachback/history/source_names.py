"""What an export calls each source."""

from dataclasses import replace

from teachback.config.source_names import file_name, is_link
from teachback.history.ancestry import Ancestry, RawCopy


def without_addresses(ancestry: Ancestry) -> Ancestry:
    """With a name in place of the path or URL of each source, also in its earlier runs."""

    def named(source: RawCopy) -> RawCopy:
        if not source.origin:
            return source
        name, files = file_name(source.origin), source.files
        if is_link(source.origin):
            files = dict(zip([name], files.values(), strict=False))
        given = ancestry.subject.run.outline.source_names.get(source.artifact.path)
        return replace(source, origin=given or name, files=files)

    stages = [  # `settings.api` is a language model's address
        replace(x, parameters={k: v for k, v in x.parameters.items() if k != "settings.api"})
        for x in ancestry.stages
    ]
    sources, earlier = map(named, ancestry.sources), map(without_addresses, ancestry.earlier)
    return replace(ancestry, stages=stages, sources=list(sources), earlier=list(earlier))
