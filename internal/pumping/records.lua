-- What the detector remembers. A number lies in five nested scopes, each with a record: three
-- ranges, narrowest first, and two pools, which are the number's prefix and its country.

local RANGES, PREFIX, COUNTRY, NUMBER = 3, 4, 5, 6 -- places in a call's keys
local MINUTE, HOUR, DAY = 60000, 3600000, 86400000
local KEEP = '1296000000' -- 15 days, so a record outlives its last request by at least 14

local exp, log, max, min = math.exp, math.log, math.max, math.min

-- Every record starts with its counts.
--   sent, verified    codes to new numbers, fading with age
--   run, runVerified  the same, since the score was last zero
--   score             a range's evidence, or a pool's debt
local COUNTS = '<ddfff'

-- Its block follows, from this byte on.
--   since, ends  when the block began, and when it ends unless refusals renew it
--   lifted       until when an operator has forbidden a block
--   seen         what the run holds against the scope
--   expected     how much of that its history predicted
local BLOCK, BLOCK_AT = 'I6I6I6ff', 29

-- A known number has a record while it has used passes: how many, whether entering a code gives
-- them back, and when they come back anyway.
local PASSES = '<BBI6'

local MEMORY = 4 * DAY -- history fades by a factor of e in this time
