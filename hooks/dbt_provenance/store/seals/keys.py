"""The keys that sign seals. They come from the environment, and are never stored."""

import hmac
import os
from dataclasses import dataclass

KEY_VARIABLE = "DBT_PROVENANCE_KEY"
OLD_KEYS_VARIABLE = "DBT_PROVENANCE_OLD_KEYS"


@dataclass(frozen=True, repr=False)
class Keys:
    current: str | None = None
    retired: tuple[str, ...] = ()

    @classmethod
    def from_environment(cls) -> "Keys":
        # A secret that was read from a file often ends in a newline.
        retired = (key.strip() for key in os.environ.get(OLD_KEYS_VARIABLE, "").split(","))
        return cls(os.environ.get(KEY_VARIABLE, "").strip() or None, tuple(filter(None, retired)))

    def sign(self, seal_hash: str) -> str | None:
        return _signature(self.current, seal_hash) if self.current else None

    def accept(self, seal_hash: str, signature: str) -> bool:
        keys = filter(None, (self.current, *self.retired))
        return any(
            hmac.compare_digest(_signature(key, seal_hash).encode(), signature.encode()) for key in keys
        )


def _signature(key: str, seal_hash: str) -> str:
    return hmac.digest(os.fsencode(key), seal_hash.encode(), "sha256").hex()
