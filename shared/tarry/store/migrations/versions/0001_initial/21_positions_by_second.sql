-- Who was where at some moment. The log is written roughly in order of time, so a block range index
-- finds that for a fraction of what a B-tree would cost each write. It is on an expression so that
-- the planner cannot take it for the write path's searches.
CREATE INDEX positions_by_second ON positions USING brin (date_bin('1 s', time, 'epoch'))
    WITH (pages_per_range = 32);
