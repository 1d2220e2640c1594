-- A busted output handler: each failure in full, then one line of counts. VERBOSE=1 lists each case.
return function()
  local busted = require("busted")
  local handler = require("busted.outputHandlers.base")()

  if os.getenv("VERBOSE") then
    busted.subscribe({ "test", "end" }, function(test)
      io.stderr:write(("%6.2f s  %s\n"):format(test.duration or 0, test.name))
      return nil, true
    end)
  end

  busted.subscribe({ "exit" }, function()
    for _, list in ipairs({ handler.failures, handler.errors }) do
      for _, failure in ipairs(list) do
        print(("FAILED: %s\n  %s\n"):format(failure.name, tostring(failure.message):sub(1, 1500)))
      end
    end
    local failed = handler.failuresCount + handler.errorsCount
    print(("%d passed, %d failed, %d skipped"):format(handler.successesCount, failed, handler.pendingsCount))
    return nil, true
  end)
  return handler
end
