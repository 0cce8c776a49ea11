"""Finding and reading a product's own metadata file. Paths named in it are ignored."""

import re
from collections.abc import Iterable
from dataclasses import replace

from defusedxml import ElementTree

from satquery.sources.files.bundle import Member
from satquery.sources.files.formats import MEGABYTE
from satquery.sources.products import PROVIDERS
from satquery.sources.products.provider import Metadata, Provider

_MAX_BYTES = 4 * MEGABYTE


def read_metadata(members: Iterable[Member]) -> Metadata:
    # Sentinel-2 has a manifest too, which says less than its own metadata.
    for member in sorted(members, key=lambda member: member.name.suffix.lower() == ".safe"):
        for provider in PROVIDERS:
            if provider.metadata_file and re.fullmatch(provider.metadata_file, member.name.name, re.IGNORECASE):
                return _read(member, provider)
    return Metadata()


def _read(member: Member, provider: Provider) -> Metadata:
    name = member.name.name
    if member.size <= _MAX_BYTES:
        content = member.fetch().read_bytes()
        try:
            if found := provider.metadata(content):
                return replace(found, file=name)
        except (ElementTree.ParseError, ValueError, LookupError, ZeroDivisionError):  # defusedxml raises ValueErrors
            pass
    return Metadata(warnings=(f"{name} could not be understood and was ignored.",))
