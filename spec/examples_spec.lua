local support = require("spec.support")

describe("the experiment #process", function()
  for name in support.shell("unset LD_PRELOAD; ls examples"):gmatch("([%w_]+)%.lua") do
    local command = ("%s spec/support/experiment.lua %s"):format(support.lua, name)

    it(name .. " runs with no GPU", function()
      local output, ok = support.shell("CUDA_VISIBLE_DEVICES= " .. command)
      assert.is_true(ok, output)
      assert.is_truthy(output == "This experiment needs a GPU.\n" or not output:find("GPU"), output)
    end)

    support.it_on("cuda:0", it, pending)(name .. " gives the right figures", function()
      local output, ok = support.shell(command)
      assert.is_true(ok, output)
      assert.is_nil(output:find("needs a GPU", 1, true))
    end)
  end

  it("run says once why there is no GPU, and leaves out what needs one", function()
    local reason = support.run_lua("io.write(cu.info().no_gpu)", "CUDA_VISIBLE_DEVICES=")
    local command = "CUDA_VISIBLE_DEVICES= %s lua/bin/luacuda run small_matmul transfer --quick"
    local output = support.shell(command:format(support.lua))
    assert.equal(1, select(2, output:gsub(reason:gsub("%p", "%%%0"), "")))
    assert.matches("== small_kernel.*== first_use.*left out: crossover, transfer, payback, overlap\n$", output)
  end)
end)
