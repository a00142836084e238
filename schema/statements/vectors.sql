-- Exporting and importing vectors.

-- name: models_with_vectors
SELECT model, coalesce(family, '') AS family FROM models WHERE model_id IN (SELECT model_id FROM stored_vectors WHERE kind = $1) ORDER BY model

-- name: exported_vectors
-- The vectors of the model $1 and the kind $2. Unless empty, $3 names their concept and $4 their method.
SELECT DISTINCT concept, layer, components
FROM vectors
WHERE model = $1 AND kind = $2 AND $3 IN ('', concept) AND components IS NOT NULL AND variant_of IS NULL
    AND ($4 = '' OR vector_id IN (SELECT coalesce(variant_of, vector_id) FROM trials JOIN stored_vectors USING (vector_id) WHERE method = $4))
ORDER BY concept, layer

-- name: clashing_imported_vectors
SELECT concept, layer FROM stored_vectors WHERE model_id = $1 AND kind = 'imported' GROUP BY ALL HAVING count(*) > 1
