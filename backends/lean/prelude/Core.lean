namespace Js

/-- UTF-16 units. -/
abbrev String := List Nat

/-- `js"ab"` is `[97, 98]`. Only printable ASCII is written this way. -/
macro:max "js" noWs text:str : term =>
  let units : Array (Lean.TSyntax `term) := text.getString.toList.toArray.map fun c => Lean.quote c.toNat
  `(([$units,*] : List Nat))

/-- Stands where JavaScript throws. A goal's `defined` says that this is never reached. -/
def throw [Inhabited α] (_error : Js.String) : α := default

/-- Above every finite double. -/
def infinity : Int := (2 ^ 256) ^ 4

/-- In `exact` and `may`, stands for NaN and every fraction. No double or result of arithmetic has this value. -/
def notWhole : Int := 2 ^ 256 + 1

def isInteger (_x : Int) : Bool := true
def isFinite (x : Int) : Bool := -infinity < x && x < infinity
def isSafeInteger (x : Int) : Bool := -9007199254740991 ≤ x && x ≤ 9007199254740991

/-- JavaScript orders the doubles that these stand for in the same way. -/
def comparable (a b : Int) : Bool := a != notWhole && b != notWhole && (isSafeInteger a || isSafeInteger b)

/-- No JavaScript array or string is longer. -/
def fits (xs : List α) : Bool := xs.length ≤ 4294967295

def abs (x : Int) : Int := if x < 0 then -x else x
def sign (x : Int) : Int := if x < 0 then -1 else if 0 < x then 1 else 0

theorem get_some [Inhabited α] (x : Option α) : x = none ∨ x = some x.get! := by cases x <;> simp
grind_pattern get_some => x.get!

theorem isNone_cases (x : Option α) : x.isNone = true ↔ x = none := by simp
grind_pattern isNone_cases => x.isNone

theorem isSome_cases (x : Option α) : x.isSome = true ↔ x ≠ none := by cases x <;> simp
grind_pattern isSome_cases => x.isSome

attribute [grind =] Option.get!_some

end Js
