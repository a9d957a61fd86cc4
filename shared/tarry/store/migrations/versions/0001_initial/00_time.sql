-- The code counts time in microseconds. A double holds those exactly until the 23rd century.
CREATE FUNCTION instant(bigint) RETURNS timestamptz LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN to_timestamp($1 / 1e6::float8);
CREATE FUNCTION micros(timestamptz) RETURNS bigint LANGUAGE sql STABLE PARALLEL SAFE
    RETURN (date_part('epoch', $1) * 1e6::float8)::bigint;
