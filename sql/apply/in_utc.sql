-- 0 in a session whose time zone is UTC, and an error in any other. Standard SQL reads a zoned
-- timestamp only in the session's zone. The instants are midnights in January and July 2020.
cast(case
    when date_trunc('day', to_timestamp(1577836800)) = to_timestamp(1577836800)
        and date_trunc('day', to_timestamp(1593561600)) = to_timestamp(1593561600)
    then '0' else 'This query needs the time zone UTC'
end as integer)
