-- A word in lower case, with what its singular and plural would be by the regular rules of English.
CREATE MACRO word_forms(word) AS list_distinct([
    word, word || 's', regexp_replace(word, '([sxzo]|[cs]h)$', '\1es'), regexp_replace(word, '([^aeiou])y$', '\1ies'),
    regexp_replace(word, '(..[^s])s$', '\1'), regexp_replace(word, '(ss|[xzo]|[cs]h)es$', '\1'), regexp_replace(word, '(..)ies$', '\1y')
]);
