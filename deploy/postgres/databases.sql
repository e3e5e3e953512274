-- Run once, on an empty volume. Holdfast and Temporal each get a role that cannot open the other's databases.
\getenv holdfast_password HOLDFAST_DATABASE_PASSWORD
\getenv temporal_password TEMPORAL_DATABASE_PASSWORD

create role holdfast login password :'holdfast_password';
create role temporal login password :'temporal_password';

create database holdfast owner holdfast;
create database temporal owner temporal;
create database temporal_visibility owner temporal;
revoke all on database holdfast, temporal, temporal_visibility from public;
