-- Run once, when the database's volume is new. The image has put TimescaleDB in the template.
\getenv password TARRY_DATABASE_PASSWORD
CREATE ROLE tarry LOGIN PASSWORD :'password';
CREATE DATABASE tarry OWNER tarry;
REVOKE CONNECT ON DATABASE postgres, template1, tarry FROM PUBLIC;
