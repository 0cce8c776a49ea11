"""How much changed, did it, and which way?"""

from dataclasses import replace

from satquery.specialists import change
from satquery.specialists.job import Finding, Job


def run(job: Job) -> Finding:
    finding = change.run(job)
    return replace(finding, answer=f"{finding.answer} {finding.detail}".strip())
