-- One row per injected vector.
CREATE VIEW vectors AS
SELECT
    vector_id,
    model,
    kind, -- concept, random or imported.
    concept,
    layer, -- The block whose output it belongs to, from 0.
    components,
    norm,
    recipe,
    model_id,
    variant_of
FROM stored_vectors
LEFT JOIN models USING (model_id);
