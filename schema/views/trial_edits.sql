-- One row per edit and layer of any trial, ordinary injections included, and excluded trials too. With h the residual,
-- v the vector's components, u = v / |v| and s the scale, h becomes: for add, h + s v; for project_out, h - s (h . u) u;
-- for cap, h - max(0, h . u - s) u; for replace, s v.
CREATE VIEW trial_edits AS
SELECT
    trial_id, 0 AS step, 'add' AS op,
    layer, -- The block whose output was edited, from 0.
    inject_from AS from_token, inject_to AS to_token,
    scale, -- What the vector's components were multiplied by; the share projected out; or the cap.
    vector_id,
    condition AS direction -- The vector's name in the study file; for an injection, its condition.
FROM trials
WHERE condition <> 'none' AND layer IS NOT NULL
UNION ALL
SELECT trial_id, step, op, layer, from_token, to_token, scale, vector_id, direction FROM stored_edits;
