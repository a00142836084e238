-- One row per vector that a trial injected, edited with or projected on.
CREATE VIEW vectors AS
SELECT
    vector_id,
    model,
    kind, -- concept, random or imported; or a direction's, such as mean_difference.
    concept, -- The word, or the direction's name. For random, that of the vector whose norm it matches.
    layer, -- The block whose output it belongs to, from 0.
    components,
    norm,
    recipe,
    model_id,
    variant_of
FROM stored_vectors
LEFT JOIN models USING (model_id);
