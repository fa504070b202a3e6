from integration_tests.audit_columns.conftest import make_shop

__all__ = ["make_shop"]
