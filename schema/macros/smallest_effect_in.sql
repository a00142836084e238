-- The smallest effect of interest, in share, nats or dprime. The variable smallest_effect gives it as a share, 0.05 by
-- default. The others are what that share comes to near a rate of a half: 4 times as much, and 2.5 times.
CREATE MACRO smallest_effect_in(unit) AS CASE
    WHEN coalesce(getvariable('smallest_effect')::DOUBLE, 5e-2) BETWEEN 1e-9 AND 1
    THEN coalesce(getvariable('smallest_effect')::DOUBLE, 5e-2) * CASE unit WHEN 'share' THEN 1 WHEN 'nats' THEN 4 WHEN 'dprime' THEN 2.5 END
    ELSE error('smallest_effect is a share above 0 and at most 1, such as 0.05 for five points')
END;
