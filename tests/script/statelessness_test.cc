#include "script/statelessness.h"

#include <gtest/gtest.h>

namespace sluice::script {
namespace {

TEST(StatelessnessTest, EverydayScriptsKeepNoState) {
  for (const char* code : {
           R"(r => r.status === "active" && r.total > 100)",
           "r => ({...r, net: r.total * 0.9, Name: r.Name, class: r.class});",
           "r => r.n > params.least && params.seen.includes(r.n)",
           "({n}, idx) => { let m = n; return ++m }",
           "function (r) { return Math.abs(r.n) == params.n } // this = Reflect",
           "item => { item.total = item.a / item.b / 2; delete item.a; return item }",
           "r => { const {a, b = 1} = r, RATE = 2; return a * b > RATE }",
           "r => ({id: `${r.a}-${{b: r.b}.b} this`, ok: /['\"/]=/.test(r.s), at: new Date(r.at)})",
           "r => ({tags: r.tags.filter(Boolean).sort(), first: r.tags[0], x: r['a b']})",
           "r => { const out = {}; for (const [k, v] of Object.entries(r)) out[k] = v; return out "
           "}",
           "r => { const all = []\n all.push(params.n)\n return {all} }",
           "r => { let sum = 0; for (let i = 0; i < 2; i++) sum += r.xs[i];"
           "  for (let i = 0; i < 2; ++i) { sum -= r.ys[i] } return sum > 0 }",
           "(r, idx) => { console.log(idx); if (!r.n) throw new Error('no'); return params.xs[idx] "
           "}",
       }) {
    EXPECT_TRUE(LooksStateless(code)) << code;
  }
}

TEST(StatelessnessTest, NoWayToKeepStateIsMissed) {
  for (const char* code : {
           // A closure, or the function itself.
           "(() => { let n = 0; return r => n++ < 2 })()",
           "function () { let n; return r => n = !n }()",
           "r => 0, ((n) => r => n++)(0)",
           "r => 0) && ((n => r => n++)(0)",
           "function f() { return f.n = !f.n }",
           "function () { return arguments.callee.n = 1 }",
           "function () { return this.n = !this.n }",
           // Globals.
           "r => globalThis.n = !globalThis.n",
           "(r, idx) => { if (idx == 0) first = r.n; return first }",
           "r => { { let n } n = 1 }",
           "r => { for (let n of []) if (r) {} n = 1 }",
           "r => { let a = 1\n r, n = 2 }",
           "r => { r.xs.map(n => n); n = 1 }",
           "r => { [n] = r.xs }",
           "r => ({n} = r)",
           "r => { for (n of r.xs); }",
           "r => { if (r) ++n }",
           "r => { r\n++\nn }",
           "r => (n) = 1",
           "r => `${n = 1}`",
           "r => r.a /(n = 1)/ 2",
           "r => { if (r) /'/.test(n = 1); /'/ }",
           "r => { // \u2028 n = 1\n }",
           "r => ev\\u0061l('n = 1')",
           // Built-ins.
           "r => Math.seen ||= r",
           "r => console.n = 1",
           "r => delete Math.abs",
           "r => { const m = Math; m.n = 1 }",
           "r => { const m = [Math][0]; m.n = 1 }",
           "r => { let o = {}; o = Math; o.n = 1 }",
           "r => [Math].map(r => r.n = 1)",
           "r => [[Math]].map(function ([r]) { r.n = 1 })",
           "r => ({if(r) { r.n = 1 }}).if(Math)",
           "r => { try { throw Math } catch (r) { r.n = 1 } }",
           "r => Object.assign(Math, r)",
           "r => { const {assign} = Object; assign(Math, r) }",
           "r => Reflect.set(Math, 'n', 1)",
           "r => [].push.call(Math, 1)",
           "r => { const {'push': add} = []; add.call(Math, 1) }",
           "r => RegExp.$1 + /(.)/.test(r.s)",
           // Prototypes.
           "r => r.valueOf.n = 1",
           "r => r.constructor.assign(Math, r)",
           "r => r['__prot\\x6f__'].n",
           "r => r[r.k].assign(Math, r)",
           "r => { const {[r.k]: maker} = r; maker.assign(Math, r) }",
           "r => { let i = 0; i = r.k; r[i].assign(Math, r) }",
           // Parameters, whatever their defaults are.
           "r => params.n++",
           "r => params.seen.push(r) < 3",
           "r => { const {seen} = params; return seen.push(r) < 3 }",
           "r => { r.p = params; r.p.n = 1 }",
       }) {
    EXPECT_FALSE(LooksStateless(code)) << code;
  }
}

}  // namespace
}  // namespace sluice::script
