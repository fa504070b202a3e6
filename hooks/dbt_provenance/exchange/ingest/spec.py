"""The parts of an OpenLineage event that we read. Whatever else it holds is passed over."""

import re
from datetime import datetime
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    AliasChoices,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    model_validator,
)
from pydantic.alias_generators import to_camel

from dbt_provenance.graph.reports import State
from dbt_provenance.store.store import as_utc

LONGEST_NAME = 2000
_is_a_time = re.compile(r"(19[7-9]\d|2\d\d\d)-\d\d-\d\d[Tt ]\d\d:\d\d").match


def _written_time(value: object) -> object:
    if not (isinstance(value, str) and _is_a_time(value)):
        raise ValueError("must be a time such as 2025-03-31T06:00:00Z")
    return value


Name = Annotated[str, Field(min_length=1, max_length=LONGEST_NAME)]
Time = Annotated[datetime, BeforeValidator(_written_time), AfterValidator(as_utc)]


class Part(BaseModel):
    model_config = ConfigDict(alias_generator=to_camel)

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, value: Any) -> Any:
        """The specification allows none, but some producers write a null for what they lack."""
        if isinstance(value, dict) and None in value.values():
            return {key: item for key, item in value.items() if item is not None}
        return value


class Named(Part):
    namespace: Name
    name: Name


class SchemaField(Part):
    name: Name
    type: str = ""
    description: str = ""


class SchemaFacet(Part):
    fields: list[SchemaField] = []


class FieldTransformation(Part):
    type: str
    subtype: str = ""
    masking: bool = False


class InputField(Named):
    field: Name
    transformations: list[FieldTransformation] = []


class OutputField(Part):
    input_fields: list[InputField]
    transformation_type: str = ""


class ColumnLineageFacet(Part):
    fields: dict[Name, OutputField] = {}
    dataset: list[InputField] = []


class Tag(Part):
    key: Name
    value: str | bool | int | float = "true"
    field: str = ""


class TagsFacet(Part):
    tags: list[Tag] = []


class Owner(Part):
    name: Name


class OwnershipFacet(Part):
    owners: list[Owner] = []


class DocumentationFacet(Part):
    description: str = ""


class SymlinksFacet(Part):
    identifiers: list[Named] = []


class LifecycleFacet(Part):
    lifecycle_state_change: str = ""


class StatisticsFacet(Part):
    row_count: Annotated[int, Field(ge=-(2**63), lt=2**63)] | None = None


class EventAssertion(Part):
    assertion: Name = Field(validation_alias=AliasChoices("assertion", "expectationType"))
    success: bool = False
    """Great Expectations gives none for an expectation that could not be checked."""
    name: str = Field(default="", max_length=LONGEST_NAME)
    column: str = Field(default="", max_length=LONGEST_NAME)
    severity: str = ""


class AssertionsFacet(Part):
    assertions: list[EventAssertion] = []


class DataSourceFacet(Part):
    uri: str = ""


class DatasetFacets(Part):
    data_quality_assertions: AssertionsFacet | None = None
    data_source: DataSourceFacet | None = Field(default=None, exclude=True)
    """What is excluded may hold a password, and stays out of the event's id."""
    schema_: SchemaFacet = Field(default_factory=SchemaFacet, alias="schema")
    column_lineage: ColumnLineageFacet | None = None
    tags: TagsFacet | None = None
    ownership: OwnershipFacet | None = None
    documentation: DocumentationFacet | None = None
    symlinks: SymlinksFacet | None = None
    lifecycle_state_change: LifecycleFacet | None = None


class UseFacets(Part):
    data_quality_assertions: AssertionsFacet | None = None
    expectations: AssertionsFacet | None = Field(default=None, alias="greatExpectations_assertions")
    input_statistics: StatisticsFacet | None = None
    output_statistics: StatisticsFacet | None = None


class EventDataset(Named):
    facets: DatasetFacets = Field(default_factory=DatasetFacets)
    input_facets: UseFacets | None = None
    output_facets: UseFacets | None = None


class SqlFacet(Part):
    query: str = ""
    dialect: str = ""


class JobTypeFacet(Part):
    processing_type: str = ""
    integration: str = ""


class JobFacets(Part):
    sql: SqlFacet | None = None
    job_type: JobTypeFacet | None = None


class EventJob(Named):
    facets: JobFacets = Field(default_factory=JobFacets)


class ErrorFacet(Part):
    message: str = ""


class ProvenanceFacet(Part):
    environment: Name
    node_id: str = ""


class DbtRunFacet(Part):
    project_name: str = Field("", alias="project_name")


class ExpectationsFacet(Part):
    suite: str = Field(default="", alias="expectation_suite_name", max_length=LONGEST_NAME)


class DebeziumFacet(Part):
    configs: list[str] = []


class RunFacets(Part):
    expectations: ExpectationsFacet | None = Field(default=None, alias="great_expectations_meta")
    debezium: DebeziumFacet | None = Field(default=None, alias="debezium_config", exclude=True)
    error_message: ErrorFacet | None = None
    provenance: ProvenanceFacet | None = Field(default=None, alias="dbt_provenance")
    dbt_run: DbtRunFacet | None = Field(default=None, alias="dbt_run")


class EventRun(Part):
    run_id: Name
    facets: RunFacets = Field(default_factory=RunFacets)


class Event(Part):
    """A run event, a job event (no `run`) or a dataset event (only `dataset`)."""

    event_time: Time
    event_type: State | None = None
    producer: str = ""
    run: EventRun | None = None
    job: EventJob | None = None
    dataset: EventDataset | None = None
    inputs: list[EventDataset] = []
    outputs: list[EventDataset] = []
