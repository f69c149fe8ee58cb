-- The timestamp that some text spells, in UTC if a zone follows its time; NULL if none. Neither cast
-- does for both: one drops an offset, and the other takes a time without one in the session's zone.
-- Placeholders: text.
case
    when regexp_matches($text, ':[0-9.]+ *[A-Za-z+-]')
        then make_timestamp(epoch_us(
            try_cast(regexp_replace($text, ' +([+-][0-9])', '\1') as timestamptz)
        ))
    else try_cast($text as timestamp)
end
