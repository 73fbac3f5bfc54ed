"""Converting a data frame once for all the fits of the catalogue's models."""

import weakref

from heldout._data.coded_table import CodedTable
from heldout._data.dataset import Dataset
from heldout._data.features import as_pandas, is_frame
from heldout._engine.job import Job
from heldout._models.tables.encoder import starts_with_encoder

# Each lasts as long as the data, which an engine or a worker holds for one study.
_coded: weakref.WeakKeyDictionary[Dataset, Dataset] = weakref.WeakKeyDictionary()


def with_coded_table(job: Job, data: Dataset) -> Dataset:
    """The same data as a `CodedTable`, if a table encoder is all that will see its features."""
    if not _only_encoder_reads(job) or not is_frame(data.X):
        return data
    if (coded := _coded.get(data)) is None:
        coded = _coded[data] = data.replace(X=CodedTable(as_pandas(data.X)))
    return coded


def _only_encoder_reads(job: Job) -> bool:
    # A probe measures what a fit costs its user, who has the frame.
    if job.fit_params or job.request.probe or not starts_with_encoder(job.estimator):
        return False
    later = {name for name, _ in job.estimator.steps[1:]}
    return all(name.partition("__")[0] in later for params in job.candidates for name in params)
