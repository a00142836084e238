-- A text's words and numbers in lower case, with a space around each, so that contains() matches whole ones. In scripts
-- that are written without spaces, each character is a word. A text that has none stands as it is.
CREATE MACRO words_of(text) AS ' ' || coalesce(nullif(array_to_string(regexp_extract_all(
    regexp_replace(lower(nfc_normalize(text)), '([\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}])', ' \1 ', 'g'),
    '(?:\B-)?\pN+(?:[.,]\pN+)*|[\pL\pM]+'
), ' '), ''), trim(text)) || ' ';
