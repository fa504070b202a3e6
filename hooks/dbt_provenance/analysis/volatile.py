"""SQL functions that give another value each time that a model is built. Names are in lower case."""

_RANDOM = {"rand", "random", "newid", "nextval", "uuidv4", "uuidv7", "generateuuidv4", "generateuuidv7"}
_CLOCKS = {
    "now",
    "now64",
    "today",
    "getdate",
    "sysdate",
    "current_date",
    "current_datetime",
    "current_time",
    "current_timestamp",
    "localtime",
    "localtimestamp",
}


def is_random(function: str, has_arguments: bool) -> bool:
    """A UUID that is computed from arguments, as by `uuid_generate_v5`, is the same each time."""
    return function in _RANDOM or ("uuid" in function and not has_arguments)


def is_volatile(function: str, has_arguments: bool) -> bool:
    """Whether it is random, or reads the clock."""
    reads_clock = function in _CLOCKS or (function.endswith("timestamp") and not has_arguments)
    return reads_clock or is_random(function, has_arguments)
