-- Gives back what one request spent: for each key, the units and their stamp.
--
-- A bucket has no stamp, and its units are microseconds. redis_rate keeps the time, in seconds, at
-- which the bucket is full again, and reads a time in the past as now, so moving it back is safe.
-- Its own negative AllowN does nothing when it would fill the bucket.
return function(keys, args)
  for i, key in ipairs(keys) do
    local units, stamp = unpack('<dd', args, 16 * i - 15)
    if stamp > 0 then
      local log = open(key)
      if log then remove(log, units, stamp) end
    else
      local full = call('GET', key)
      if full then call('SET', key, full - units / 1e6, 'KEEPTTL') end
    end
  end
end
