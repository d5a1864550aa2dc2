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

/-! `grind` finds no instances in a statement about the members of a conditional, so the condition is moved out. -/

section
variable (c : Prop) [Decidable c] (xs ys : List α)

@[simp] theorem all_ite (test : α → Bool) : (if c then xs else ys).all test = if c then xs.all test else ys.all test := by
  split <;> rfl

@[simp] theorem any_ite (test : α → Bool) : (if c then xs else ys).any test = if c then xs.any test else ys.any test := by
  split <;> rfl

@[simp] theorem sum_ite (f : α → Int) : sum f (if c then xs else ys) = if c then sum f xs else sum f ys := by split <;> rfl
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
