"""Networks on disk, named by the spectra and the estimator that gave them."""

import hashlib
import warnings
from dataclasses import dataclass
from pathlib import Path

from lgm.network import Network
from lgm.study.identity import estimator_digest
from lgm.study.settings import Settings


@dataclass(frozen=True)
class Cache:
    """Entries are written atomically and never changed, so jobs can share a folder. No folder, no cache."""

    folder: Path | None

    @classmethod
    def of(cls, settings: Settings, estimator: object) -> "Cache":
        if settings.cache_dir is None or estimator is None:
            return cls(None)
        if (digest := estimator_digest(estimator)) is None:
            warnings.warn(
                "Fits are not cached: the estimator's source or settings cannot be read.", stacklevel=2
            )
            return cls(None)
        return cls(
            settings.cache_dir
            / hashlib.sha256(f"{digest} {settings.resamples} {settings.trust}".encode()).hexdigest()[:24]
        )

    def get(self, digest: str) -> Network | None:
        if self.folder is None:
            return None
        try:
            return Network.load(self.folder / f"{digest}.npz")
        except Exception:  # missing or damaged: the new fit replaces it
            return None

    def put(self, digest: str, network: Network) -> None:
        if self.folder is None:
            return
        try:
            network.save(self.folder / f"{digest}.npz")
        except OSError as error:
            warnings.warn(f"Fits are not cached: {error.strerror} ({self.folder.parent}).", stacklevel=2)
