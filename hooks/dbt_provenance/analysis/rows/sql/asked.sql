select {number} as id, 1 as direct
from (select {columns}, id as {number} from {rows}) as {alias}
where ({condition})
