-- From this format on, `outcomes.fact` may also be 5: a program's loop ended without reaching.
-- The `loss` of a trial that survived is now the last of its curve, and 0 where that is unknown.

-- What a user's program left besides its outcome, as JSON. It is empty for a built-in trial.
ALTER TABLE details ADD COLUMN attachments TEXT NOT NULL DEFAULT '';
