-- The days from 1970 to a date or timestamp, in standard SQL, which has no `epoch`.
-- Placeholders: year; moment.
(365 * ($year - 1970) + floor(($year - 1969) / 4) - floor(($year - 1901) / 100)
    + floor(($year - 1601) / 400) + extract(doy from $moment) - 1)
