"""What Tarry has in a database, as PostgreSQL itself lists it, so that no table is forgotten."""

from sqlalchemy import Connection

from tarry.store.database import run

Columns = dict[str, str]
"""Each one's type, by its name. Names here are quoted as SQL needs them."""

VERSION_TABLE = "alembic_version"


def _ours(catalog: str, namespace: str, owner: str) -> str:
    """Beside the version table, with the same owner, and no part of an extension."""
    return f"""
        ({namespace}, {owner}) = (SELECT relnamespace, relowner FROM pg_class
                                  WHERE oid = to_regclass('{VERSION_TABLE}'))
        AND {catalog}.oid NOT IN (SELECT objid FROM pg_depend
                                  WHERE deptype = 'e' AND classid = '{catalog}'::regclass)"""


_OUR_RELATION = _ours("pg_class", "relnamespace", "relowner")


def tables(db: Connection) -> dict[str, Columns]:
    """With the columns that are not computed from others."""
    sql = f"""SELECT quote_ident(relname), quote_ident(attname), format_type(atttypid, NULL)
              FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
              WHERE {_OUR_RELATION} AND relkind IN ('r', 'p') AND NOT relispartition
                AND relname <> '{VERSION_TABLE}'
                AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
              ORDER BY relname, attnum"""
    found: dict[str, Columns] = {}
    for table, column, type_ in run(db, sql).fetchall():
        found.setdefault(table, {})[column] = type_
    return found


def sequences(db: Connection) -> dict[str, str]:
    """Each one's type, by its name."""
    sql = f"""SELECT quote_ident(relname), format_type(seqtypid, NULL)
              FROM pg_sequence JOIN pg_class ON pg_class.oid = seqrelid WHERE {_OUR_RELATION}"""
    return dict(run(db, sql).fetchall())


def foreign_keys(db: Connection) -> list[tuple[str, str, str]]:
    """Each one's table, name and definition."""
    sql = f"""SELECT quote_ident(relname), quote_ident(conname), pg_get_constraintdef(key.oid)
              FROM pg_constraint AS key JOIN pg_class ON pg_class.oid = conrelid
              WHERE contype = 'f' AND conparentid = 0 AND {_OUR_RELATION}"""
    return run(db, sql).fetchall()


def functions(db: Connection) -> list[str]:
    ours = _ours("pg_proc", "pronamespace", "proowner")
    return [
        name for (name,) in run(db, f"SELECT oid::regprocedure::text FROM pg_proc WHERE {ours}")
    ]


def has_timescale(db: Connection) -> bool:
    return bool(run(db, "SELECT FROM pg_extension WHERE extname = 'timescaledb'").rowcount)
