local support = require("spec.support")

describe("the experiment #process", function()
  for name in ("small_matmul mandelbrot dot allocation dtype_sweep transfer fusion heat monte_carlo"):gmatch("%S+") do
    local command = ("%s spec/support/experiment.lua %s"):format(support.lua, name)

    it(name .. " runs with no GPU, and says why", function()
      local output, ok = support.shell("CUDA_VISIBLE_DEVICES= " .. command)
      assert.is_true(ok, output)
      local reason = support.run_lua("io.write(cu.info().no_gpu)", "CUDA_VISIBLE_DEVICES=")
      assert.is_truthy(output:find(reason, 1, true), output)
    end)

    support.it_on("cuda:0", it, pending)(name .. " gives the right figures", function()
      local output, ok = support.shell(command)
      assert.is_true(ok, output)
      assert.is_nil(output:find("left out", 1, true))
    end)
  end
end)
