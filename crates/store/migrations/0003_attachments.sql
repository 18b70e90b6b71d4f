-- From this format on, `outcomes.fact` may also be 5: a program's loop ended without reaching.

-- What a user's program left besides its outcome, as JSON. It is empty for a built-in trial.
ALTER TABLE details ADD COLUMN attachments TEXT NOT NULL DEFAULT '';
