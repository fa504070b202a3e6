select
    coalesce(sum(greatest(asked - computed, 0)), 0) as lost,
    coalesce(sum(computed - asked) filter (where asked > 0 and computed > asked), 0) as alike,
    coalesce(sum(greatest(stored - computed, 0)), 0) as only_stored,
    coalesce(sum(greatest(computed - stored, 0)), 0) as only_computed
from {matched}
