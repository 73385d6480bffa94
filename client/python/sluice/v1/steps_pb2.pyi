from sluice.v1 import record_pb2 as _record_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf.internal import enum_type_wrapper as _enum_type_wrapper
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor
EXPECT_MANY: Expect
EXPECT_ONE: Expect
EXPECT_UNSPECIFIED: Expect
GROUP_METHOD_LIST: GroupMethod
GROUP_METHOD_TOP_ONE: GroupMethod
GROUP_METHOD_UNSPECIFIED: GroupMethod
JOIN_KIND_ANTI: JoinKind
JOIN_KIND_FULL: JoinKind
JOIN_KIND_INNER: JoinKind
JOIN_KIND_LEFT: JoinKind
JOIN_KIND_NEST: JoinKind
JOIN_KIND_SEMI: JoinKind
JOIN_KIND_UNSPECIFIED: JoinKind
KEEP_RULE_FIRST: KeepRule
KEEP_RULE_LAST: KeepRule
KEEP_RULE_MOST_COMPLETE: KeepRule
KEEP_RULE_NEWEST: KeepRule
KEEP_RULE_OLDEST: KeepRule
KEEP_RULE_UNSPECIFIED: KeepRule
MATCH_RULE_ALL: MatchRule
MATCH_RULE_ANY: MatchRule
MATCH_RULE_UNSPECIFIED: MatchRule
ON_CLASH_ERROR: OnClash
ON_CLASH_PREFIX: OnClash
ON_CLASH_RECORD: OnClash
ON_CLASH_TABLE: OnClash
ON_CLASH_UNSPECIFIED: OnClash
ON_MISSING_ERROR: OnMissing
ON_MISSING_KEEP: OnMissing
ON_MISSING_UNSPECIFIED: OnMissing
OVER_ALL: Over
OVER_SO_FAR: Over
OVER_UNSPECIFIED: Over
VALUE_KIND_ARRAY: ValueKind
VALUE_KIND_SIMPLE: ValueKind
VALUE_KIND_UNSPECIFIED: ValueKind
WRITE_MODE_APPEND: WriteMode
WRITE_MODE_OVERWRITE: WriteMode
WRITE_MODE_PREPEND: WriteMode
WRITE_MODE_UNSPECIFIED: WriteMode

class AggregateStep(_message.Message):
    __slots__ = ["by", "skip_missing", "sorted", "totals", "window"]
    BY_FIELD_NUMBER: _ClassVar[int]
    SKIP_MISSING_FIELD_NUMBER: _ClassVar[int]
    SORTED_FIELD_NUMBER: _ClassVar[int]
    TOTALS_FIELD_NUMBER: _ClassVar[int]
    WINDOW_FIELD_NUMBER: _ClassVar[int]
    by: _containers.RepeatedCompositeFieldContainer[NamedExpression]
    skip_missing: bool
    sorted: bool
    totals: _containers.RepeatedCompositeFieldContainer[NamedExpression]
    window: Window
    def __init__(self, totals: _Optional[_Iterable[_Union[NamedExpression, _Mapping]]] = ..., by: _Optional[_Iterable[_Union[NamedExpression, _Mapping]]] = ..., skip_missing: bool = ..., sorted: bool = ..., window: _Optional[_Union[Window, _Mapping]] = ...) -> None: ...

class AnnotateStep(_message.Message):
    __slots__ = ["by", "last", "over", "set", "skip_missing"]
    BY_FIELD_NUMBER: _ClassVar[int]
    LAST_FIELD_NUMBER: _ClassVar[int]
    OVER_FIELD_NUMBER: _ClassVar[int]
    SET_FIELD_NUMBER: _ClassVar[int]
    SKIP_MISSING_FIELD_NUMBER: _ClassVar[int]
    by: _containers.RepeatedCompositeFieldContainer[NamedExpression]
    last: int
    over: Over
    set: _containers.RepeatedCompositeFieldContainer[NamedExpression]
    skip_missing: bool
    def __init__(self, set: _Optional[_Iterable[_Union[NamedExpression, _Mapping]]] = ..., by: _Optional[_Iterable[_Union[NamedExpression, _Mapping]]] = ..., over: _Optional[_Union[Over, str]] = ..., last: _Optional[int] = ..., skip_missing: bool = ...) -> None: ...

class AppendStep(_message.Message):
    __slots__ = ["table"]
    TABLE_FIELD_NUMBER: _ClassVar[int]
    table: str
    def __init__(self, table: _Optional[str] = ...) -> None: ...

class AsOf(_message.Message):
    __slots__ = ["table_time", "time"]
    TABLE_TIME_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    table_time: str
    time: str
    def __init__(self, time: _Optional[str] = ..., table_time: _Optional[str] = ...) -> None: ...

class DedupeStep(_message.Message):
    __slots__ = ["audit", "by", "changes", "count_into", "keep", "late", "lateness", "match", "max_ahead", "merge", "time", "within"]
    AUDIT_FIELD_NUMBER: _ClassVar[int]
    BY_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    COUNT_INTO_FIELD_NUMBER: _ClassVar[int]
    KEEP_FIELD_NUMBER: _ClassVar[int]
    LATENESS_FIELD_NUMBER: _ClassVar[int]
    LATE_FIELD_NUMBER: _ClassVar[int]
    MATCH_FIELD_NUMBER: _ClassVar[int]
    MAX_AHEAD_FIELD_NUMBER: _ClassVar[int]
    MERGE_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    WITHIN_FIELD_NUMBER: _ClassVar[int]
    audit: str
    by: _containers.RepeatedScalarFieldContainer[str]
    changes: _containers.RepeatedScalarFieldContainer[str]
    count_into: str
    keep: KeepRule
    late: str
    lateness: str
    match: MatchRule
    max_ahead: str
    merge: bool
    time: str
    within: str
    def __init__(self, by: _Optional[_Iterable[str]] = ..., keep: _Optional[_Union[KeepRule, str]] = ..., time: _Optional[str] = ..., merge: bool = ..., match: _Optional[_Union[MatchRule, str]] = ..., count_into: _Optional[str] = ..., audit: _Optional[str] = ..., within: _Optional[str] = ..., changes: _Optional[_Iterable[str]] = ..., lateness: _Optional[str] = ..., late: _Optional[str] = ..., max_ahead: _Optional[str] = ...) -> None: ...

class DiffStep(_message.Message):
    __slots__ = ["despite_rejects", "ignore", "key", "table"]
    DESPITE_REJECTS_FIELD_NUMBER: _ClassVar[int]
    IGNORE_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    TABLE_FIELD_NUMBER: _ClassVar[int]
    despite_rejects: bool
    ignore: _containers.RepeatedScalarFieldContainer[str]
    key: _containers.RepeatedScalarFieldContainer[str]
    table: str
    def __init__(self, table: _Optional[str] = ..., key: _Optional[_Iterable[str]] = ..., ignore: _Optional[_Iterable[str]] = ..., despite_rejects: bool = ...) -> None: ...

class EachStep(_message.Message):
    __slots__ = ["array", "index", "into", "steps"]
    ARRAY_FIELD_NUMBER: _ClassVar[int]
    INDEX_FIELD_NUMBER: _ClassVar[int]
    INTO_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    array: str
    index: str
    into: str
    steps: _containers.RepeatedCompositeFieldContainer[Step]
    def __init__(self, array: _Optional[str] = ..., steps: _Optional[_Iterable[_Union[Step, _Mapping]]] = ..., into: _Optional[str] = ..., index: _Optional[str] = ...) -> None: ...

class ExplodeStep(_message.Message):
    __slots__ = ["array", "into", "keep_empty"]
    ARRAY_FIELD_NUMBER: _ClassVar[int]
    INTO_FIELD_NUMBER: _ClassVar[int]
    KEEP_EMPTY_FIELD_NUMBER: _ClassVar[int]
    array: str
    into: str
    keep_empty: bool
    def __init__(self, array: _Optional[str] = ..., into: _Optional[str] = ..., keep_empty: bool = ...) -> None: ...

class FilterJsStep(_message.Message):
    __slots__ = ["code"]
    CODE_FIELD_NUMBER: _ClassVar[int]
    code: str
    def __init__(self, code: _Optional[str] = ...) -> None: ...

class FilterStep(_message.Message):
    __slots__ = ["otherwise", "where"]
    OTHERWISE_FIELD_NUMBER: _ClassVar[int]
    WHERE_FIELD_NUMBER: _ClassVar[int]
    otherwise: str
    where: str
    def __init__(self, where: _Optional[str] = ..., otherwise: _Optional[str] = ...) -> None: ...

class FlattenStep(_message.Message):
    __slots__ = ["arrays", "fields", "separator"]
    ARRAYS_FIELD_NUMBER: _ClassVar[int]
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    SEPARATOR_FIELD_NUMBER: _ClassVar[int]
    arrays: bool
    fields: _containers.RepeatedScalarFieldContainer[str]
    separator: str
    def __init__(self, separator: _Optional[str] = ..., arrays: bool = ..., fields: _Optional[_Iterable[str]] = ...) -> None: ...

class ForeachJsStep(_message.Message):
    __slots__ = ["code"]
    CODE_FIELD_NUMBER: _ClassVar[int]
    code: str
    def __init__(self, code: _Optional[str] = ...) -> None: ...

class GroupStep(_message.Message):
    __slots__ = ["by", "count_into", "method", "sorted", "window"]
    BY_FIELD_NUMBER: _ClassVar[int]
    COUNT_INTO_FIELD_NUMBER: _ClassVar[int]
    METHOD_FIELD_NUMBER: _ClassVar[int]
    SORTED_FIELD_NUMBER: _ClassVar[int]
    WINDOW_FIELD_NUMBER: _ClassVar[int]
    by: _containers.RepeatedCompositeFieldContainer[NamedExpression]
    count_into: str
    method: GroupMethod
    sorted: bool
    window: Window
    def __init__(self, by: _Optional[_Iterable[_Union[NamedExpression, _Mapping]]] = ..., count_into: _Optional[str] = ..., method: _Optional[_Union[GroupMethod, str]] = ..., sorted: bool = ..., window: _Optional[_Union[Window, _Mapping]] = ...) -> None: ...

class JoinArrayStep(_message.Message):
    __slots__ = ["across_records", "array", "into", "separator", "value"]
    ACROSS_RECORDS_FIELD_NUMBER: _ClassVar[int]
    ARRAY_FIELD_NUMBER: _ClassVar[int]
    INTO_FIELD_NUMBER: _ClassVar[int]
    SEPARATOR_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    across_records: bool
    array: str
    into: str
    separator: str
    value: str
    def __init__(self, value: _Optional[str] = ..., array: _Optional[str] = ..., separator: _Optional[str] = ..., into: _Optional[str] = ..., across_records: bool = ...) -> None: ...

class JoinStep(_message.Message):
    __slots__ = ["as_of", "expect", "into", "key", "kind", "on_clash", "table", "table_key", "unmatched"]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    EXPECT_FIELD_NUMBER: _ClassVar[int]
    INTO_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    KIND_FIELD_NUMBER: _ClassVar[int]
    ON_CLASH_FIELD_NUMBER: _ClassVar[int]
    TABLE_FIELD_NUMBER: _ClassVar[int]
    TABLE_KEY_FIELD_NUMBER: _ClassVar[int]
    UNMATCHED_FIELD_NUMBER: _ClassVar[int]
    as_of: AsOf
    expect: Expect
    into: str
    key: _containers.RepeatedScalarFieldContainer[str]
    kind: JoinKind
    on_clash: OnClash
    table: str
    table_key: _containers.RepeatedScalarFieldContainer[str]
    unmatched: str
    def __init__(self, table: _Optional[str] = ..., key: _Optional[_Iterable[str]] = ..., table_key: _Optional[_Iterable[str]] = ..., kind: _Optional[_Union[JoinKind, str]] = ..., into: _Optional[str] = ..., on_clash: _Optional[_Union[OnClash, str]] = ..., unmatched: _Optional[str] = ..., expect: _Optional[_Union[Expect, str]] = ..., as_of: _Optional[_Union[AsOf, _Mapping]] = ...) -> None: ...

class LimitStep(_message.Message):
    __slots__ = ["by", "count", "offset"]
    BY_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    OFFSET_FIELD_NUMBER: _ClassVar[int]
    by: _containers.RepeatedScalarFieldContainer[str]
    count: int
    offset: int
    def __init__(self, count: _Optional[int] = ..., offset: _Optional[int] = ..., by: _Optional[_Iterable[str]] = ...) -> None: ...

class LookupStep(_message.Message):
    __slots__ = ["as_of", "fallback", "into", "key", "on_missing", "table", "table_key", "value"]
    AS_OF_FIELD_NUMBER: _ClassVar[int]
    FALLBACK_FIELD_NUMBER: _ClassVar[int]
    INTO_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    ON_MISSING_FIELD_NUMBER: _ClassVar[int]
    TABLE_FIELD_NUMBER: _ClassVar[int]
    TABLE_KEY_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    as_of: AsOf
    fallback: _record_pb2.Value
    into: str
    key: _containers.RepeatedScalarFieldContainer[str]
    on_missing: OnMissing
    table: str
    table_key: _containers.RepeatedScalarFieldContainer[str]
    value: str
    def __init__(self, table: _Optional[str] = ..., key: _Optional[_Iterable[str]] = ..., table_key: _Optional[_Iterable[str]] = ..., value: _Optional[str] = ..., into: _Optional[str] = ..., on_missing: _Optional[_Union[OnMissing, str]] = ..., fallback: _Optional[_Union[_record_pb2.Value, _Mapping]] = ..., as_of: _Optional[_Union[AsOf, _Mapping]] = ...) -> None: ...

class MapStep(_message.Message):
    __slots__ = ["constants", "keep", "remove", "rename", "set"]
    CONSTANTS_FIELD_NUMBER: _ClassVar[int]
    KEEP_FIELD_NUMBER: _ClassVar[int]
    REMOVE_FIELD_NUMBER: _ClassVar[int]
    RENAME_FIELD_NUMBER: _ClassVar[int]
    SET_FIELD_NUMBER: _ClassVar[int]
    constants: _containers.RepeatedCompositeFieldContainer[_record_pb2.NamedValue]
    keep: _containers.RepeatedScalarFieldContainer[str]
    remove: _containers.RepeatedScalarFieldContainer[str]
    rename: _containers.RepeatedCompositeFieldContainer[NamedPath]
    set: _containers.RepeatedCompositeFieldContainer[NamedExpression]
    def __init__(self, set: _Optional[_Iterable[_Union[NamedExpression, _Mapping]]] = ..., constants: _Optional[_Iterable[_Union[_record_pb2.NamedValue, _Mapping]]] = ..., rename: _Optional[_Iterable[_Union[NamedPath, _Mapping]]] = ..., keep: _Optional[_Iterable[str]] = ..., remove: _Optional[_Iterable[str]] = ...) -> None: ...

class NamedExpression(_message.Message):
    __slots__ = ["expression", "name"]
    EXPRESSION_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    expression: str
    name: str
    def __init__(self, expression: _Optional[str] = ..., name: _Optional[str] = ...) -> None: ...

class NamedPath(_message.Message):
    __slots__ = ["name", "to"]
    NAME_FIELD_NUMBER: _ClassVar[int]
    TO_FIELD_NUMBER: _ClassVar[int]
    name: str
    to: str
    def __init__(self, to: _Optional[str] = ..., name: _Optional[str] = ...) -> None: ...

class NamedShape(_message.Message):
    __slots__ = ["expression", "fields", "items", "name"]
    EXPRESSION_FIELD_NUMBER: _ClassVar[int]
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    ITEMS_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    expression: str
    fields: _containers.RepeatedCompositeFieldContainer[NamedShape]
    items: _containers.RepeatedCompositeFieldContainer[NamedShape]
    name: str
    def __init__(self, expression: _Optional[str] = ..., name: _Optional[str] = ..., fields: _Optional[_Iterable[_Union[NamedShape, _Mapping]]] = ..., items: _Optional[_Iterable[_Union[NamedShape, _Mapping]]] = ...) -> None: ...

class NoneStep(_message.Message):
    __slots__ = []
    def __init__(self) -> None: ...

class PivotStep(_message.Message):
    __slots__ = ["path", "select_paths", "target_path", "value_kind", "write_mode"]
    PATH_FIELD_NUMBER: _ClassVar[int]
    SELECT_PATHS_FIELD_NUMBER: _ClassVar[int]
    TARGET_PATH_FIELD_NUMBER: _ClassVar[int]
    VALUE_KIND_FIELD_NUMBER: _ClassVar[int]
    WRITE_MODE_FIELD_NUMBER: _ClassVar[int]
    path: str
    select_paths: _containers.RepeatedScalarFieldContainer[str]
    target_path: str
    value_kind: ValueKind
    write_mode: WriteMode
    def __init__(self, select_paths: _Optional[_Iterable[str]] = ..., path: _Optional[str] = ..., target_path: _Optional[str] = ..., write_mode: _Optional[_Union[WriteMode, str]] = ..., value_kind: _Optional[_Union[ValueKind, str]] = ...) -> None: ...

class RedirectStep(_message.Message):
    __slots__ = ["to"]
    TO_FIELD_NUMBER: _ClassVar[int]
    to: str
    def __init__(self, to: _Optional[str] = ...) -> None: ...

class ReplaceStep(_message.Message):
    __slots__ = ["fields", "ignore_case", "mapping"]
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    IGNORE_CASE_FIELD_NUMBER: _ClassVar[int]
    MAPPING_FIELD_NUMBER: _ClassVar[int]
    fields: _containers.RepeatedScalarFieldContainer[str]
    ignore_case: bool
    mapping: str
    def __init__(self, mapping: _Optional[str] = ..., fields: _Optional[_Iterable[str]] = ..., ignore_case: bool = ...) -> None: ...

class RewriteStep(_message.Message):
    __slots__ = ["path"]
    PATH_FIELD_NUMBER: _ClassVar[int]
    WITH_FIELD_NUMBER: _ClassVar[int]
    path: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, path: _Optional[_Iterable[str]] = ..., **kwargs) -> None: ...

class RouteStep(_message.Message):
    __slots__ = ["outputs"]
    OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    outputs: _containers.RepeatedCompositeFieldContainer[NamedExpression]
    def __init__(self, outputs: _Optional[_Iterable[_Union[NamedExpression, _Mapping]]] = ...) -> None: ...

class SelectStep(_message.Message):
    __slots__ = ["fields"]
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    fields: _containers.RepeatedCompositeFieldContainer[NamedShape]
    def __init__(self, fields: _Optional[_Iterable[_Union[NamedShape, _Mapping]]] = ...) -> None: ...

class SortKey(_message.Message):
    __slots__ = ["descending", "key", "locale", "natural", "nulls_first"]
    DESCENDING_FIELD_NUMBER: _ClassVar[int]
    KEY_FIELD_NUMBER: _ClassVar[int]
    LOCALE_FIELD_NUMBER: _ClassVar[int]
    NATURAL_FIELD_NUMBER: _ClassVar[int]
    NULLS_FIRST_FIELD_NUMBER: _ClassVar[int]
    descending: bool
    key: str
    locale: str
    natural: bool
    nulls_first: bool
    def __init__(self, key: _Optional[str] = ..., descending: bool = ..., nulls_first: bool = ..., natural: bool = ..., locale: _Optional[str] = ...) -> None: ...

class SortStep(_message.Message):
    __slots__ = ["by", "descending", "locale", "natural", "nulls_first"]
    BY_FIELD_NUMBER: _ClassVar[int]
    DESCENDING_FIELD_NUMBER: _ClassVar[int]
    LOCALE_FIELD_NUMBER: _ClassVar[int]
    NATURAL_FIELD_NUMBER: _ClassVar[int]
    NULLS_FIRST_FIELD_NUMBER: _ClassVar[int]
    by: _containers.RepeatedCompositeFieldContainer[SortKey]
    descending: bool
    locale: str
    natural: bool
    nulls_first: bool
    def __init__(self, by: _Optional[_Iterable[_Union[SortKey, _Mapping]]] = ..., descending: bool = ..., nulls_first: bool = ..., natural: bool = ..., locale: _Optional[str] = ...) -> None: ...

class SpreadStep(_message.Message):
    __slots__ = ["by", "fill", "name", "skip_missing", "value"]
    BY_FIELD_NUMBER: _ClassVar[int]
    FILL_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    SKIP_MISSING_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    by: _containers.RepeatedCompositeFieldContainer[NamedExpression]
    fill: _record_pb2.Value
    name: str
    skip_missing: bool
    value: str
    def __init__(self, name: _Optional[str] = ..., value: _Optional[str] = ..., by: _Optional[_Iterable[_Union[NamedExpression, _Mapping]]] = ..., fill: _Optional[_Union[_record_pb2.Value, _Mapping]] = ..., skip_missing: bool = ...) -> None: ...

class StackStep(_message.Message):
    __slots__ = ["into", "on_clash", "table"]
    INTO_FIELD_NUMBER: _ClassVar[int]
    ON_CLASH_FIELD_NUMBER: _ClassVar[int]
    TABLE_FIELD_NUMBER: _ClassVar[int]
    into: str
    on_clash: OnClash
    table: str
    def __init__(self, table: _Optional[str] = ..., into: _Optional[str] = ..., on_clash: _Optional[_Union[OnClash, str]] = ...) -> None: ...

class Step(_message.Message):
    __slots__ = ["aggregate", "annotate", "append", "dedupe", "diff", "each", "explode", "filter", "filter_js", "flatten", "foreach_js", "group", "join", "join_array", "limit", "lookup", "map", "name", "none", "pivot", "redirect", "replace", "rewrite", "route", "select", "sort", "spread", "stack", "tally", "unpivot", "validate"]
    AGGREGATE_FIELD_NUMBER: _ClassVar[int]
    ANNOTATE_FIELD_NUMBER: _ClassVar[int]
    APPEND_FIELD_NUMBER: _ClassVar[int]
    DEDUPE_FIELD_NUMBER: _ClassVar[int]
    DIFF_FIELD_NUMBER: _ClassVar[int]
    EACH_FIELD_NUMBER: _ClassVar[int]
    EXPLODE_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    FILTER_JS_FIELD_NUMBER: _ClassVar[int]
    FLATTEN_FIELD_NUMBER: _ClassVar[int]
    FOREACH_JS_FIELD_NUMBER: _ClassVar[int]
    GROUP_FIELD_NUMBER: _ClassVar[int]
    JOIN_ARRAY_FIELD_NUMBER: _ClassVar[int]
    JOIN_FIELD_NUMBER: _ClassVar[int]
    LIMIT_FIELD_NUMBER: _ClassVar[int]
    LOOKUP_FIELD_NUMBER: _ClassVar[int]
    MAP_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    NONE_FIELD_NUMBER: _ClassVar[int]
    PIVOT_FIELD_NUMBER: _ClassVar[int]
    REDIRECT_FIELD_NUMBER: _ClassVar[int]
    REPLACE_FIELD_NUMBER: _ClassVar[int]
    REWRITE_FIELD_NUMBER: _ClassVar[int]
    ROUTE_FIELD_NUMBER: _ClassVar[int]
    SELECT_FIELD_NUMBER: _ClassVar[int]
    SORT_FIELD_NUMBER: _ClassVar[int]
    SPREAD_FIELD_NUMBER: _ClassVar[int]
    STACK_FIELD_NUMBER: _ClassVar[int]
    TALLY_FIELD_NUMBER: _ClassVar[int]
    UNPIVOT_FIELD_NUMBER: _ClassVar[int]
    VALIDATE_FIELD_NUMBER: _ClassVar[int]
    aggregate: AggregateStep
    annotate: AnnotateStep
    append: AppendStep
    dedupe: DedupeStep
    diff: DiffStep
    each: EachStep
    explode: ExplodeStep
    filter: FilterStep
    filter_js: FilterJsStep
    flatten: FlattenStep
    foreach_js: ForeachJsStep
    group: GroupStep
    join: JoinStep
    join_array: JoinArrayStep
    limit: LimitStep
    lookup: LookupStep
    map: MapStep
    name: str
    none: NoneStep
    pivot: PivotStep
    redirect: RedirectStep
    replace: ReplaceStep
    rewrite: RewriteStep
    route: RouteStep
    select: SelectStep
    sort: SortStep
    spread: SpreadStep
    stack: StackStep
    tally: TallyStep
    unpivot: UnpivotStep
    validate: ValidateStep
    def __init__(self, none: _Optional[_Union[NoneStep, _Mapping]] = ..., filter: _Optional[_Union[FilterStep, _Mapping]] = ..., map: _Optional[_Union[MapStep, _Mapping]] = ..., join: _Optional[_Union[JoinStep, _Mapping]] = ..., group: _Optional[_Union[GroupStep, _Mapping]] = ..., aggregate: _Optional[_Union[AggregateStep, _Mapping]] = ..., sort: _Optional[_Union[SortStep, _Mapping]] = ..., join_array: _Optional[_Union[JoinArrayStep, _Mapping]] = ..., redirect: _Optional[_Union[RedirectStep, _Mapping]] = ..., limit: _Optional[_Union[LimitStep, _Mapping]] = ..., replace: _Optional[_Union[ReplaceStep, _Mapping]] = ..., stack: _Optional[_Union[StackStep, _Mapping]] = ..., lookup: _Optional[_Union[LookupStep, _Mapping]] = ..., dedupe: _Optional[_Union[DedupeStep, _Mapping]] = ..., explode: _Optional[_Union[ExplodeStep, _Mapping]] = ..., pivot: _Optional[_Union[PivotStep, _Mapping]] = ..., flatten: _Optional[_Union[FlattenStep, _Mapping]] = ..., tally: _Optional[_Union[TallyStep, _Mapping]] = ..., filter_js: _Optional[_Union[FilterJsStep, _Mapping]] = ..., foreach_js: _Optional[_Union[ForeachJsStep, _Mapping]] = ..., each: _Optional[_Union[EachStep, _Mapping]] = ..., select: _Optional[_Union[SelectStep, _Mapping]] = ..., validate: _Optional[_Union[ValidateStep, _Mapping]] = ..., route: _Optional[_Union[RouteStep, _Mapping]] = ..., rewrite: _Optional[_Union[RewriteStep, _Mapping]] = ..., append: _Optional[_Union[AppendStep, _Mapping]] = ..., annotate: _Optional[_Union[AnnotateStep, _Mapping]] = ..., diff: _Optional[_Union[DiffStep, _Mapping]] = ..., spread: _Optional[_Union[SpreadStep, _Mapping]] = ..., unpivot: _Optional[_Union[UnpivotStep, _Mapping]] = ..., name: _Optional[str] = ...) -> None: ...

class TallyStep(_message.Message):
    __slots__ = ["totals"]
    TOTALS_FIELD_NUMBER: _ClassVar[int]
    totals: _containers.RepeatedCompositeFieldContainer[NamedExpression]
    def __init__(self, totals: _Optional[_Iterable[_Union[NamedExpression, _Mapping]]] = ...) -> None: ...

class UnpivotStep(_message.Message):
    __slots__ = ["fields", "keep", "name_into", "value_into"]
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    KEEP_FIELD_NUMBER: _ClassVar[int]
    NAME_INTO_FIELD_NUMBER: _ClassVar[int]
    VALUE_INTO_FIELD_NUMBER: _ClassVar[int]
    fields: _containers.RepeatedScalarFieldContainer[str]
    keep: _containers.RepeatedScalarFieldContainer[str]
    name_into: str
    value_into: str
    def __init__(self, fields: _Optional[_Iterable[str]] = ..., keep: _Optional[_Iterable[str]] = ..., name_into: _Optional[str] = ..., value_into: _Optional[str] = ...) -> None: ...

class ValidateStep(_message.Message):
    __slots__ = ["conditions"]
    CONDITIONS_FIELD_NUMBER: _ClassVar[int]
    conditions: _containers.RepeatedCompositeFieldContainer[NamedExpression]
    def __init__(self, conditions: _Optional[_Iterable[_Union[NamedExpression, _Mapping]]] = ...) -> None: ...

class Window(_message.Message):
    __slots__ = ["every", "gap", "late", "lateness", "max_ahead", "size", "time", "zone"]
    EVERY_FIELD_NUMBER: _ClassVar[int]
    GAP_FIELD_NUMBER: _ClassVar[int]
    LATENESS_FIELD_NUMBER: _ClassVar[int]
    LATE_FIELD_NUMBER: _ClassVar[int]
    MAX_AHEAD_FIELD_NUMBER: _ClassVar[int]
    SIZE_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    ZONE_FIELD_NUMBER: _ClassVar[int]
    every: str
    gap: str
    late: str
    lateness: str
    max_ahead: str
    size: str
    time: str
    zone: str
    def __init__(self, time: _Optional[str] = ..., size: _Optional[str] = ..., every: _Optional[str] = ..., gap: _Optional[str] = ..., zone: _Optional[str] = ..., lateness: _Optional[str] = ..., late: _Optional[str] = ..., max_ahead: _Optional[str] = ...) -> None: ...

class Expect(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class JoinKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class OnClash(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class GroupMethod(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class OnMissing(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class KeepRule(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class MatchRule(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class WriteMode(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class ValueKind(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []

class Over(int, metaclass=_enum_type_wrapper.EnumTypeWrapper):
    __slots__ = []
