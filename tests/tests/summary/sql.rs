//! The rows, reckoned by Perfetto's trace processor.

use gpu_annotate_tests::readers::perfetto::query;
use gpu_annotate_tests::sorted;

const ROWS: &str = "with figures as (
        select coalesce(category || ':', '') || name as title, dur,
            exists (select 1 from ancestor_slice(s.id) a where a.name = s.name) as is_recursive,
            iif(track_id in (select id from thread_track),
                dur - (select coalesce(sum(dur), 0) from slice c where c.parent_id = s.id), 0) as self
        from slice s
    ) select title || '|' || count(*) || '|' || sum(iif(is_recursive, 0, dur)) || '|' || max(dur)
        || '|' || sum(self)
    from figures group by title";

#[test]
fn the_rows_are_those_of_perfettos_sql() {
    crate::assert_agrees_with(|outcome| {
        let [rows] = query(&std::fs::read(&outcome.traces()[0]).unwrap(), [ROWS]);
        sorted(rows)
    });
}
