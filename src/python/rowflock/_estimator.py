"""What the two estimators share."""

import copy
import os
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from ._arrays import conversion, rows_of
from ._calls import Values, call, call_on_files, plain, together

MODEL = ("metric", "means", "shifts", "scales", "clusters")


class Estimator(BaseEstimator):
    comm: Any
    n_jobs: int | None
    labels_: NDArray[np.int32]

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write the fitted model as a run folder, for ``load_run`` and ``rowflock predict``.

        With ``comm``, every rank calls this, and the folder has the model without the labels.

        Parameters
        ----------
        path : str or path
            The folder, which is made if need be.
        overwrite : bool, default=False
            Whether to replace an earlier run's files.
        """
        values = self._model() | {"overwrite": bool(overwrite)}
        options = {key: plain(value) for key, value in self.get_params().items() if key != "comm"}
        seed = self.random_state if isinstance(self.random_state, int) else None
        summary: Values = {
            "options": options | {"metric": values["metric"], "seed": seed},
            **self._facts(),
        }
        values["summary"] = summary
        if hasattr(self, "feature_names_in_"):
            summary["columns"] = list(self.feature_names_in_)
        if self.comm is None and hasattr(self, "labels_"):
            values["labels"] = np.ascontiguousarray(self.labels_, np.int32)
        with together(self.comm):
            if self.comm is None or self.comm.rank == 0:
                call_on_files("save_run", path, values)

    def _facts(self) -> Values:
        """For a run's summary."""
        return {}

    def _model(self) -> Values:
        check_is_fitted(self)
        return dict(getattr(self, "_stored", {}))

    def _store(self, result: Values) -> None:
        self.__dict__.pop("summary_", None)
        self._stored = {k: v for k, v in result.items() if k in MODEL or k.startswith("model_")}

    def _checked(self, x: Any, *, reset: bool, least: int = 1) -> Any:
        return validate_data(self, x, reset=reset, **conversion(self.comm, least))

    def _columns(self) -> Values:
        """Under a communicator, a call checks that these are alike on all ranks."""
        names = getattr(self, "feature_names_in_", ())
        return {} if self.comm is None else {"the order of the columns": repr(list(names))}

    def _apply(self, name: str, result: str, x: Any, **options: Any) -> NDArray[Any]:
        """Each rank can do this for its rows without the others."""
        model = self._model()
        x = self._checked(x, reset=False)
        if x.shape[0] == 0:
            return (
                np.empty(0, np.int32)
                if result == "labels"
                else np.empty((0, len(model["model_points"])))
            )
        found: NDArray[Any] = call(name, rows_of(x) | model | options, self.n_jobs)[result]
        return (
            found.astype(x.dtype, copy=False)
            if x.dtype == np.float32 and result != "labels"
            else found
        )

    def __sklearn_clone__(self) -> Self:
        """A communicator cannot be copied, so clones share it."""
        alone = copy.copy(self)
        twin: Self = BaseEstimator.__sklearn_clone__(alone)
        twin.comm = self.comm
        return twin

    def __getstate__(self) -> Values:
        """A communicator means nothing in another process."""
        return {**super().__getstate__(), "comm": None}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
