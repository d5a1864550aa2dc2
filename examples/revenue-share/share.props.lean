-- module sha256: d279a59e867d10c8753e873405833ad47e7a7fcb562416ed65f56b68c52c3c35
-- spec sha256: 36cd7b8d6eb06209c8249d5c487037bef0563b47a32be485ae37410405c05e84

-- eutaxy: begin generated, format 1, sha256 240322e4460d4dc69ac39ccd3545b375ea9c1e0ed19fea36bffcb15eba322021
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
def comparable (a b : Int) : Bool := (isSafeInteger a && b != notWhole) || (isSafeInteger b && a != notWhole)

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

namespace Js

/-- `Math.floor(a / b)` -/
def floorDiv (a b : Int) : Int := a.fdiv b
/-- `Math.ceil(a / b)` -/
def ceilDiv (a b : Int) : Int := -floorDiv (-a) b
/-- `Math.round(a / b)` -/
def roundDiv (a b : Int) : Int := floorDiv (2 * a + b) (2 * b)
/-- `Math.trunc(a / b)`, and `/` on bigints. -/
def truncDiv (a b : Int) : Int := a.tdiv b
/-- `a % b` -/
def rem (a b : Int) : Int := a.tmod b
/-- `a ** b` -/
def pow (a b : Int) : Int := a ^ b.toNat

theorem floorDiv_pos (a : Int) (h : 0 < b) : floorDiv a b = a / b := Int.fdiv_eq_ediv_of_nonneg a (by omega)
theorem ceilDiv_pos (a : Int) (h : 0 < b) : ceilDiv a b = -(-a / b) := by rw [ceilDiv, floorDiv_pos _ h]
theorem roundDiv_pos (a : Int) (h : 0 < b) : roundDiv a b = (2 * a + b) / (2 * b) := floorDiv_pos _ (by omega)

theorem truncDiv_pos (a : Int) (_h : 0 < b) : truncDiv a b = if 0 ≤ a then a / b else -(-a / b) := by
  unfold truncDiv; split
  · exact Int.tdiv_eq_ediv_of_nonneg ‹_›
  · rw [← Int.tdiv_eq_ediv_of_nonneg (by omega), Int.neg_tdiv, Int.neg_neg]

theorem rem_pos (a : Int) (_h : 0 < b) : rem a b = if 0 ≤ a then a % b else -(-a % b) := by
  unfold rem; split
  · exact Int.tmod_eq_emod_of_nonneg ‹_›
  · rw [← Int.tmod_eq_emod_of_nonneg (by omega), Int.neg_tmod, Int.neg_neg]

/-! `grind` knows no inequalities between products. It finds instances of those below by matching on `mul`. -/

def mul (a b : Int) : Int := a * b

theorem mul_intro (a b : Int) : a * b = mul a b := rfl
theorem numeral_mul (n : Nat) (b : Int) : mul (no_index (OfNat.ofNat n)) b = OfNat.ofNat n * b := rfl
theorem mul_numeral (a : Int) (n : Nat) : mul a (no_index (OfNat.ofNat n)) = a * OfNat.ofNat n := rfl

theorem mul_eq (a b : Int) : mul a b = a * b ∧ mul a b = mul b a := ⟨rfl, Int.mul_comm a b⟩
grind_pattern mul_eq => mul a b

private theorem scale {a c b : Int} (h : a ≤ c) (hb : 0 ≤ b) : a * b ≤ c * b := Int.mul_le_mul_of_nonneg_right h hb

theorem mul_sign (a b : Int) :
    (0 ≤ b → (1 ≤ a → b ≤ mul a b) ∧ (a ≤ -1 → mul a b ≤ -b)) ∧ (a = 0 → mul a b = 0) ∧
    (b ≤ 0 → a ≤ -1 → -b ≤ mul a b) := by
  have := @scale 1 a b; have := @scale a (-1) b; have := @scale a (-1) (-b)
  unfold mul; grind
grind_pattern mul_sign => mul a b

theorem mul_step (a c b : Int) : 0 ≤ b → a < c → mul a b + b ≤ mul c b := by
  have := @scale (a + 1) c b
  unfold mul; grind
grind_pattern mul_step => mul a b, mul c b

theorem mul_mono (a b c d : Int) : 0 ≤ a → 0 ≤ b → b ≤ d → a ≤ c → mul a b + (if a < c then d else 0) ≤ mul c d := by
  have := @scale b d a; have := @scale (a + 1) c d
  unfold mul; grind
grind_pattern mul_mono => mul a b, mul c d where a =/= c; b =/= d; a =/= d

/-- Names a constant that a factor may stay under. -/
def Limit (_limit : Int) : Prop := True

theorem mul_limit (a b limit : Int) (_ : Limit limit) :
    (0 ≤ b → (a ≤ limit → mul a b ≤ limit * b) ∧ (limit ≤ a → limit * b ≤ mul a b)) ∧
    (b ≤ 0 → (a ≤ limit → limit * b ≤ mul a b) ∧ (limit ≤ a → mul a b ≤ limit * b)) := by
  have := @scale a limit b; have := @scale limit a b; have := @scale a limit (-b); have := @scale limit a (-b)
  unfold mul; grind
grind_pattern mul_limit => mul a b, Limit limit

private theorem floor_bounds (a b : Int) (h : 0 < b) : floorDiv a b * b ≤ a ∧ a < floorDiv a b * b + b := by
  have := Int.ediv_mul_le a (b := b) (by omega); have := Int.lt_ediv_add_one_mul_self a h
  rw [floorDiv_pos _ h]; grind

private theorem floor_neg (a b : Int) : floorDiv (-a) (-b) = floorDiv a b := Int.neg_fdiv_neg a b

theorem floorDiv_spec (a b : Int) :
    (0 < b → mul (floorDiv a b) b ≤ a ∧ a < mul (floorDiv a b) b + b) ∧
    (b < 0 → a ≤ mul (floorDiv a b) b ∧ mul (floorDiv a b) b + b < a) := by
  have := floor_bounds a b; have := floor_bounds (-a) (-b)
  rw [floor_neg] at this; unfold mul; grind
grind_pattern floorDiv_spec => floorDiv a b

theorem ceilDiv_spec (a b : Int) :
    (0 < b → a ≤ mul (ceilDiv a b) b ∧ mul (ceilDiv a b) b < a + b) ∧
    (b < 0 → mul (ceilDiv a b) b ≤ a ∧ a + b < mul (ceilDiv a b) b) := by
  have := floorDiv_spec (-a) b
  unfold ceilDiv; generalize floorDiv (-a) b = q at *; unfold mul at *; grind
grind_pattern ceilDiv_spec => ceilDiv a b

theorem roundDiv_spec (a b : Int) :
    (0 < b → 2 * mul (roundDiv a b) b ≤ 2 * a + b ∧ 2 * a < 2 * mul (roundDiv a b) b + b) ∧
    (b < 0 → 2 * a + b ≤ 2 * mul (roundDiv a b) b ∧ 2 * mul (roundDiv a b) b + b < 2 * a) := by
  have := floorDiv_spec (2 * a + b) (2 * b)
  unfold roundDiv; generalize floorDiv (2 * a + b) (2 * b) = q at *; unfold mul at *; grind
grind_pattern roundDiv_spec => roundDiv a b

theorem truncDiv_spec (a b : Int) :
    (0 < b → truncDiv a b = if 0 ≤ a then floorDiv a b else ceilDiv a b) ∧
    (b < 0 → truncDiv a b = if 0 ≤ a then ceilDiv a b else floorDiv a b) := by
  constructor <;> intro h
  · rw [truncDiv_pos _ h, floorDiv_pos _ h, ceilDiv_pos _ h]
  · have h : 0 < -b := by omega
    have flip : truncDiv a b = -truncDiv a (-b) := by simp [truncDiv]
    rw [flip, ceilDiv, ← floor_neg a b, ← floor_neg (-a) b, truncDiv_pos _ h, floorDiv_pos _ h, floorDiv_pos _ h]
    split <;> simp
grind_pattern truncDiv_spec => truncDiv a b

theorem rem_spec (a b : Int) : rem a b = a - mul (truncDiv a b) b := by
  rw [rem, mul, truncDiv, Int.tmod_def, Int.mul_comm]
grind_pattern rem_spec => rem a b

theorem rem_range (a b : Int) : 0 < b → -b < rem a b ∧ rem a b < b ∧ (0 ≤ a → 0 ≤ rem a b) := fun h =>
  ⟨Int.lt_tmod_of_pos a h, Int.tmod_lt_of_pos a h, Int.tmod_nonneg b⟩
grind_pattern rem_range => rem a b

theorem pow_spec (a n : Int) : (1 ≤ a → 1 ≤ pow a n) ∧ (n = 0 → pow a n = 1) ∧ (n = 1 → pow a n = a) :=
  ⟨fun h => Int.pow_pos (by omega), by rintro rfl; simp [pow], by rintro rfl; simp [pow, Int.pow_one]⟩
grind_pattern pow_spec => pow a n

theorem pow_succ (a n m : Int) : 0 ≤ n → m = n + 1 → pow a m = pow a n * a := by
  intro _ _; rw [pow, pow, ← Int.pow_succ]; congr 1; omega
grind_pattern pow_succ => pow a n, pow a m

theorem pow_mono (a n m : Int) : 1 ≤ a → n ≤ m → pow a n ≤ pow a m := by
  intro ha _
  obtain ⟨more, h⟩ : ∃ more, m.toNat = more + n.toNat := ⟨m.toNat - n.toNat, by omega⟩
  have := @scale 1 (a ^ more) (a ^ n.toNat) (Int.pow_pos (by omega)) (Int.le_of_lt (Int.pow_pos (by omega)))
  simpa [pow, h, Int.pow_add] using this
grind_pattern pow_mono => pow a n, pow a m

theorem pow_limit (a n limit : Int) (_ : Limit limit) :
    1 ≤ a → n ≤ limit → limit ≤ 64 → pow a n ≤ a ^ (min limit 64).toNat := fun ha _ _ =>
  pow_mono a n (min limit 64) ha (by omega)
grind_pattern pow_limit => pow a n, Limit limit

end Js

namespace Js

/-- Whether an array or a string has the index. -/
def has (xs : List α) (i : Int) : Bool := 0 ≤ i && i < xs.length
def get [Inhabited α] (xs : List α) (i : Int) : α := xs.getD i.toNat default
def set (xs : List α) (i : Int) (x : α) : List α := xs.set i.toNat x
def range (n : Int) : List Int := (List.range n.toNat).map Int.ofNat

/-- Each element with its index. -/
def indexed (xs : List α) : List (α × Int) := xs.zipIdx.map fun pair => (pair.1, pair.2)

/-- The elements that a method sees if it stops at the first that passes `stops`. -/
def upTo (stops : α → Bool) (xs : List α) : List α := xs.take (xs.findIdx stops + 1)

def findIndex (test : α → Bool) : List α → Int
  | [] => -1
  | x :: xs => if test x then 0 else if findIndex test xs < 0 then -1 else findIndex test xs + 1

def indexOf [DecidableEq α] (xs : List α) (x : α) : Int := findIndex (fun y => y = x) xs

/-- A position as `slice` reads it. -/
def position (length : Nat) (i : Int) : Nat := if i < 0 then (length + i).toNat else i.toNat
def sliceFrom (xs : List α) (start : Int) : List α := xs.drop (position xs.length start)
def slice (xs : List α) (start stop : Int) : List α := (xs.take (position xs.length stop)).drop (position xs.length start)

def sum (term : α → Int) (xs : List α) : Int := (xs.map term).sum

section
variable [Inhabited α] (xs ys : List α) (i : Int)

theorem get_eq (n : Nat) (h : n < xs.length) : get xs n = xs[n] := by simp [get, h]

theorem get_mem : 0 ≤ i → i < xs.length → get xs i ∈ xs := by grind [get]
grind_pattern get_mem => get xs i

theorem get_append : 0 ≤ i → get (xs ++ ys) i = if i < xs.length then get xs i else get ys (i - xs.length) := by
  intro _; have : (i - xs.length).toNat = i.toNat - xs.length := by omega
  grind [get]
grind_pattern get_append => get (xs ++ ys) i

theorem get_cons (x : α) : 0 ≤ i → get (x :: xs) i = if i = 0 then x else get xs (i - 1) := by
  intro _; split
  · simp [get, *]
  · have : i.toNat = (i - 1).toNat + 1 := by omega
    rw [get, this]; rfl
grind_pattern get_cons => get (x :: xs) i

theorem get_map [Inhabited β] (f : α → β) : 0 ≤ i → i < xs.length → get (xs.map f) i = f (get xs i) := by grind [get]
grind_pattern get_map => get (xs.map f) i

theorem get_take (n : Nat) : 0 ≤ i → i < n → get (xs.take n) i = get xs i := by grind [get]
grind_pattern get_take => get (xs.take n) i

theorem get_drop (n : Nat) : 0 ≤ i → get (xs.drop n) i = get xs (i + n) := by
  intro _; have : (i + n).toNat = n + i.toNat := by omega
  grind [get]
grind_pattern get_drop => get (xs.drop n) i

theorem get_reverse : 0 ≤ i → i < xs.length → get xs.reverse i = get xs (xs.length - 1 - i) := by
  intro _ _; have : (xs.length - 1 - i).toNat = xs.length - 1 - i.toNat := by omega
  simp only [get, this, List.getD_eq_getElem?_getD]; rw [List.getElem?_reverse (by omega)]
grind_pattern get_reverse => get xs.reverse i

theorem get_set (j : Int) (x : α) : 0 ≤ i → 0 ≤ j → j < xs.length → get (set xs j x) i = if i = j then x else get xs i := by
  grind [get, set]
grind_pattern get_set => get (set xs j x) i

theorem mem_indexed (pair : α × Int) : pair ∈ indexed xs ↔ 0 ≤ pair.2 ∧ pair.2 < xs.length ∧ get xs pair.2 = pair.1 := by
  simp only [indexed, List.mem_map, List.mem_zipIdx_iff_getElem?, get]
  constructor
  · rintro ⟨found, _, rfl⟩; grind
  · intro _; exact ⟨(pair.1, pair.2.toNat), by grind, by grind⟩
grind_pattern mem_indexed => pair ∈ indexed xs

theorem all_indexed (test : α × Int → Bool) :
    (indexed xs).all test = true ↔ ∀ i : Int, 0 ≤ i → i < xs.length → test (get xs i, i) = true := by
  simp only [List.all_eq_true, mem_indexed, Prod.forall]; grind

theorem any_indexed (test : α × Int → Bool) :
    (indexed xs).any test = true ↔ ∃ i : Int, 0 ≤ i ∧ i < xs.length ∧ test (get xs i, i) = true := by
  simp only [List.any_eq_true, mem_indexed, Prod.exists]; grind

theorem not_all_indexed (test : α × Int → Bool) :
    (indexed xs).all test = false ↔ ∃ i : Int, 0 ≤ i ∧ i < xs.length ∧ test (get xs i, i) = false := by
  rw [← Bool.not_eq_true, all_indexed]; simp

theorem not_any_indexed (test : α × Int → Bool) :
    (indexed xs).any test = false ↔ ∀ i : Int, 0 ≤ i → i < xs.length → test (get xs i, i) = false := by
  rw [← Bool.not_eq_true, any_indexed]; simp

attribute [simp high] all_indexed any_indexed not_all_indexed not_any_indexed

theorem get_indexed : 0 ≤ i → i < xs.length → get (indexed xs) i = (get xs i, i) := by grind [get, indexed]
grind_pattern get_indexed => get (indexed xs) i

/-- Names an array whose members `grind` should also know by their index. -/
def Indexed (_xs : List α) : Prop := True

theorem index_of_mem (x : α) (_ : Indexed xs) : x ∈ xs → ∃ i : Int, 0 ≤ i ∧ i < xs.length ∧ get xs i = x := fun h =>
  let ⟨n, bound, found⟩ := List.getElem_of_mem h
  ⟨n, by omega, by omega, by rw [get_eq _ _ bound, found]⟩
grind_pattern index_of_mem => x ∈ xs, Indexed xs where gen < 3

theorem indexed_of_get : get xs i = get xs i ∧ Indexed xs := ⟨rfl, trivial⟩
grind_pattern indexed_of_get => get xs i
end

@[simp, grind =] theorem length_set (xs : List α) : (set xs i x).length = xs.length := by simp [set]
@[simp, grind =] theorem length_indexed (xs : List α) : (indexed xs).length = xs.length := by simp [indexed]
@[simp, grind =] theorem length_range : (range n).length = n.toNat := by simp [range]
@[grind →] theorem mem_set {xs : List α} : y ∈ set xs i x → y ∈ xs ∨ y = x := List.mem_or_eq_of_mem_set
@[grind →] theorem mem_upTo {xs : List α} : x ∈ upTo stops xs → x ∈ xs := List.mem_of_mem_take
attribute [grind →] List.mem_of_mem_take List.mem_of_mem_drop

theorem get_range : 0 ≤ i → i < n → get (range n) i = i := by grind [get, range]
grind_pattern get_range => get (range n) i

@[simp, grind =] theorem mem_range : i ∈ range n ↔ 0 ≤ i ∧ i < n := by
  simp only [range, List.mem_map, List.mem_range]
  exact ⟨by grind, fun _ => ⟨i.toNat, by grind⟩⟩

theorem length_cases (xs : List α) : xs.length = 0 ↔ xs = [] := by simp
grind_pattern length_cases => xs.length where gen < 2

theorem find_cases (xs : List α) (test : α → Bool) :
    (xs.find? test = none ∧ ∀ x ∈ xs, test x = false) ∨ ∃ x, xs.find? test = some x ∧ x ∈ xs ∧ test x = true := by
  cases h : xs.find? test <;> grind
grind_pattern find_cases => xs.find? test

theorem findIndex_spec [Inhabited α] (test : α → Bool) (xs : List α) :
    (findIndex test xs = -1 ∧ ∀ x ∈ xs, test x = false) ∨
    (0 ≤ findIndex test xs ∧ findIndex test xs < xs.length ∧ test (get xs (findIndex test xs)) = true ∧
      ∀ i, 0 ≤ i → i < findIndex test xs → test (get xs i) = false) := by
  induction xs with
  | nil => simp [findIndex]
  | cons x xs ih =>
    unfold findIndex; split
    · grind
    · rcases ih with ih | ⟨_, _, _, before⟩
      · grind
      · refine .inr ⟨by grind, by grind, by grind, fun i _ _ => ?_⟩
        have := before (i - 1); grind
grind_pattern findIndex_spec => findIndex test xs

section
variable [DecidableEq α] (xs ys : List α) (x : α)

@[simp, grind =] theorem indexOf_nil : indexOf [] x = -1 := rfl

theorem indexOf_spec [Inhabited α] :
    (indexOf xs x = -1 ∧ x ∉ xs) ∨ (0 ≤ indexOf xs x ∧ indexOf xs x < xs.length ∧ get xs (indexOf xs x) = x) := by
  have := findIndex_spec (fun y => y = x) xs
  unfold indexOf; grind
grind_pattern indexOf_spec => indexOf xs x

@[grind =] theorem indexOf_cons (y : α) :
    indexOf (y :: xs) x = if y = x then 0 else if x ∈ xs then indexOf xs x + 1 else -1 := by
  have : Inhabited α := ⟨x⟩
  have := indexOf_spec xs x
  simp only [indexOf, findIndex] at *; grind

@[grind =] theorem indexOf_append :
    indexOf (xs ++ ys) x = if x ∈ xs then indexOf xs x else if x ∈ ys then xs.length + indexOf ys x else -1 := by
  have : Inhabited α := ⟨x⟩
  induction xs with
  | nil => have := indexOf_spec ys x; grind
  | cons y xs ih => simp only [List.cons_append, indexOf_cons, ih]; grind
end

section
variable (f g : α → Int) (xs ys : List α)

@[simp, grind =] theorem sum_nil : sum f [] = 0 := rfl
@[simp, grind =] theorem sum_cons (x : α) : sum f (x :: xs) = f x + sum f xs := by simp [sum]
@[simp, grind =] theorem sum_append : sum f (xs ++ ys) = sum f xs + sum f ys := by simp [sum]
@[simp, grind =] theorem sum_reverse : sum f xs.reverse = sum f xs := by induction xs <;> simp_all <;> omega
@[simp] theorem sum_map (h : β → α) (xs : List β) : sum f (xs.map h) = sum (fun x => f (h x)) xs := by induction xs <;> simp_all

@[simp] theorem sum_filter (test : α → Bool) : sum f (xs.filter test) = sum (fun x => if test x then f x else 0) xs := by
  induction xs <;> grind

theorem sum_mono : sum f xs ≤ sum g xs ∨ ∃ x ∈ xs, g x < f x := by induction xs <;> grind
grind_pattern sum_mono => sum f xs, sum g xs where f =/= g

theorem sum_sign : (0 ≤ sum f xs ∨ ∃ x ∈ xs, f x < 0) ∧ (xs.length ≤ sum f xs ∨ ∃ x ∈ xs, f x < 1) := by
  constructor <;> induction xs <;> grind
grind_pattern sum_sign => sum f xs

theorem sum_mem (y : α) : y ∈ xs → f y ≤ sum f xs ∨ ∃ x ∈ xs, f x < 0 := by induction xs <;> grind
grind_pattern sum_mem => sum f xs, y ∈ xs where gen < 2

/-- Names a constant that each term of a sum may stay under. -/
def TermLimit (_limit : Int) : Prop := True

theorem sum_limit (limit : Int) (_ : TermLimit limit) : sum f xs ≤ limit * xs.length ∨ ∃ x ∈ xs, limit < f x := by
  induction xs with
  | nil => simp
  | cons x xs ih => simp only [sum_cons, List.length_cons, Int.natCast_succ, Int.mul_add]; grind
grind_pattern sum_limit => sum f xs, TermLimit limit
end

/-! A fold whose step is of one of these four kinds has a closed form. -/

theorem fold_sum {step : Int → α → Int} (h : ∀ s x, step s x = s + step 0 x) (s : Int) (xs : List α) :
    xs.foldl step s = s + sum (fun x => step 0 x) xs := by
  induction xs generalizing s with
  | nil => simp
  | cons x xs ih => rw [List.foldl_cons, ih, h, sum_cons, Int.add_assoc]

theorem fold_append {step : List β → α → List β} (h : ∀ s x, step s x = s ++ step [] x) (s : List β) (xs : List α) :
    xs.foldl step s = s ++ xs.flatMap fun x => step [] x := by
  induction xs generalizing s with
  | nil => simp
  | cons x xs ih => rw [List.foldl_cons, ih, h, List.flatMap_cons, List.append_assoc]

theorem fold_all {step : Bool → α → Bool} (h : ∀ s x, step s x = (s && step true x)) (s : Bool) (xs : List α) :
    xs.foldl step s = (s && xs.all fun x => step true x) := by
  induction xs generalizing s with
  | nil => simp
  | cons x xs ih => rw [List.foldl_cons, ih, h, List.all_cons, Bool.and_assoc]

theorem fold_any {step : Bool → α → Bool} (h : ∀ s x, step s x = (s || step false x)) (s : Bool) (xs : List α) :
    xs.foldl step s = (s || xs.any fun x => step false x) := by
  induction xs generalizing s with
  | nil => simp
  | cons x xs ih => rw [List.foldl_cons, ih, h, List.any_cons, Bool.or_assoc]

end Js

set_option autoImplicit false
set_option linter.unusedVariables false
set_option maxRecDepth 8192
noncomputable section
namespace Spec

def neverPaysMoreThanThePot.when (pot : Int) (weights : List Int) : Bool :=
  pot ≥ 0 && weights.all (fun (weight : Int) => (weight ≥ 0 : Bool))

def totalWeight.step (total : Int) (weight : Int) : Int :=
  total + weight

def totalWeight (weights : List Int) : Int :=
  weights.foldl totalWeight.step 0

def paidOut (pot : Int) (weights : List Int) : Int :=
  let whole : Int := totalWeight weights;
  if whole ≤ 0 then 0
  else
    let t : List Int :=
      weights.map
        (fun (weight : Int) =>
           (if whole == 0 then Js.throw js"RangeError" else Js.truncDiv (pot * weight) whole : Int));
    totalWeight t

def neverPaysMoreThanThePot.ensures (pot : Int) (weights : List Int) : Bool :=
  let t : Int := paidOut pot weights;
  t ≤ pot

def paidOut.defined (pot : Int) (weights : List Int) : Bool :=
  let whole : Int := totalWeight weights;
  whole ≤ 0 || weights.all (fun (weight : Int) => whole != 0)

def neverPaysMoreThanThePot.ensures.defined (pot : Int) (weights : List Int) : Bool :=
  paidOut.defined pot weights

def neverPaysMoreThanThePot.when.may (pot : Int) (weights : List Int) : Bool :=
  pot ≥ 0 && weights.all (fun (weight : Int) => weight ≥ 0)

def paidOut.exact (pot : Int) (weights : List Int) : Bool :=
  let whole : Int := totalWeight weights;
  whole ≤ 0 || weights.all (fun (weight : Int) => whole != 0)

def neverPaysMoreThanThePot.ensures.exact (pot : Int) (weights : List Int) : Bool :=
  paidOut.exact pot weights

def neverPaysMoreThanThePot.goal : Prop :=
  ∀ (pot : Int) (weights : List Int),
    neverPaysMoreThanThePot.when pot weights = true →
    neverPaysMoreThanThePot.ensures.defined pot weights = true ∧
    neverPaysMoreThanThePot.ensures pot weights = true

def neverPaysMoreThanThePot.exactGoal : Prop :=
  ∀ (pot : Int) (weights : List Int),
    (Js.fits weights && neverPaysMoreThanThePot.when.may pot weights) = true →
    neverPaysMoreThanThePot.when pot weights = true ∧ neverPaysMoreThanThePot.ensures.exact pot weights = true
-- eutaxy: end generated

-- Copy this file to the same name without `.goals`, and replace each `sorry`. Lemmas go here.

theorem totalWeight_cons (weight : Int) (rest : List Int) : totalWeight (weight :: rest) = weight + totalWeight rest := by
  have closed := Js.fold_sum (step := totalWeight.step) (by simp [totalWeight.step])
  simp only [totalWeight, closed]
  simp [totalWeight.step]

/-- For any divisor, so that it stays fixed while the induction walks the weights. -/
theorem shares_le (pot whole : Int) (weights : List Int) (funded : 0 ≤ pot) (positive : 0 < whole)
    (valid : ∀ weight ∈ weights, 0 ≤ weight) :
    totalWeight (weights.map fun weight => Js.truncDiv (pot * weight) whole) * whole ≤ pot * totalWeight weights := by
  induction weights with
  | nil => simp [totalWeight]
  | cons weight rest ih =>
    have first : Js.truncDiv (pot * weight) whole * whole ≤ pot * weight := by
      rw [Js.truncDiv_pos _ positive, if_pos (Int.mul_nonneg funded (valid weight (by simp)))]
      exact Int.ediv_mul_le _ (by omega)
    simp only [List.map_cons, totalWeight_cons, Int.add_mul, Int.mul_add]
    exact Int.add_le_add first (ih fun other member => valid other (by simp [member]))

-- proof: neverPaysMoreThanThePot
-- ∀ (pot : Int) (weights : List Int),
--   neverPaysMoreThanThePot.when pot weights = true →
--   neverPaysMoreThanThePot.ensures.defined pot weights = true ∧
--   neverPaysMoreThanThePot.ensures pot weights = true
theorem neverPaysMoreThanThePot.proof : neverPaysMoreThanThePot.goal := by
  unfold neverPaysMoreThanThePot.goal
  intro pot weights guard
  simp [when] at guard
  by_cases empty : totalWeight weights ≤ 0
  · simp [ensures, ensures.defined, paidOut, paidOut.defined, empty, guard.1]
  · have positive : 0 < totalWeight weights := by omega
    have := Int.le_of_mul_le_mul_right (shares_le pot _ weights guard.1 positive guard.2) positive
    simpa [ensures, ensures.defined, paidOut, paidOut.defined, empty, Int.ne_of_gt positive] using this
