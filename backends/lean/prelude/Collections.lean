namespace Js
variable [DecidableEq κ]

/-! A `Set` is its elements, and a `Map` or a dictionary its pairs, in order of insertion. -/

def Set.add (set : List κ) (key : κ) : List κ := if key ∈ set then set else set ++ [key]
def Set.delete (set : List κ) (key : κ) : List κ := set.filter (· ≠ key)

def Map.has (map : List (κ × ν)) (key : κ) : Bool := map.any (·.1 = key)
def Map.delete (map : List (κ × ν)) (key : κ) : List (κ × ν) := map.filter (·.1 ≠ key)

def Map.get [Inhabited ν] : List (κ × ν) → κ → ν
  | [], _ => default
  | entry :: rest, key => if entry.1 = key then entry.2 else get rest key

def Map.set : List (κ × ν) → κ → ν → List (κ × ν)
  | [], key, value => [(key, value)]
  | entry :: rest, key, value => if entry.1 = key then (key, value) :: rest else entry :: set rest key value

/-- Where an object lists a key: array indices in order, then all the others. -/
def keyRank (key : Js.String) : Nat :=
  let canonical := key.all (fun unit => 48 ≤ unit && unit ≤ 57) && key != [] && (key.head? != some 48 || key.length = 1)
  if canonical then min (key.foldl (fun n unit => 10 * n + (unit - 48)) 0) 4294967295 else 4294967295

def placeEntry (entry : Js.String × ν) : List (Js.String × ν) → List (Js.String × ν)
  | [] => [entry]
  | next :: rest => if keyRank entry.1 ≤ keyRank next.1 then entry :: next :: rest else next :: placeEntry entry rest

/-- `Object.entries` -/
def entries (object : List (Js.String × ν)) : List (Js.String × ν) := object.foldr placeEntry []

theorem entries_perm (object : List (Js.String × ν)) : (entries object).Perm object := by
  have place (entry : Js.String × ν) (rest) : (placeEntry entry rest).Perm (entry :: rest) := by
    fun_induction placeEntry entry rest with
    | case1 | case2 => exact .refl _
    | case3 _ _ _ ih => exact (ih.cons _).trans (.swap ..)
  induction object with
  | nil => exact .refl _
  | cons _ _ ih => exact (place ..).trans (ih.cons _)

@[simp, grind =] theorem mem_entries {object : List (Js.String × ν)} : entry ∈ entries object ↔ entry ∈ object :=
  (entries_perm object).mem_iff

@[simp, grind =] theorem length_entries {object : List (Js.String × ν)} : (entries object).length = object.length :=
  (entries_perm object).length_eq

section
variable (map : List (κ × ν)) (key other : κ) (value : ν)

@[simp, grind =] theorem Map.has_nil : Map.has ([] : List (κ × ν)) key = false := rfl

@[simp, grind =] theorem Map.has_cons (entry) : Map.has (entry :: map) key = (decide (entry.1 = key) || Map.has map key) := rfl

@[simp, grind =] theorem Map.get_cons [Inhabited ν] (entry) :
    Map.get (entry :: map) key = if entry.1 = key then entry.2 else Map.get map key := rfl

@[simp, grind =] theorem Map.has_set : Map.has (Map.set map key value) other = (decide (key = other) || Map.has map other) := by
  induction map <;> grind [Map.set]

@[simp, grind =] theorem Map.get_set [Inhabited ν] :
    Map.get (Map.set map key value) other = if key = other then value else Map.get map other := by
  induction map <;> grind [Map.set]

@[simp, grind =] theorem Map.has_delete : Map.has (Map.delete map key) other = (!decide (key = other) && Map.has map other) := by
  induction map <;> grind [Map.delete]

theorem Map.get_delete [Inhabited ν] : key ≠ other → Map.get (Map.delete map key) other = Map.get map other := by
  induction map <;> grind [Map.delete]
grind_pattern Map.get_delete => Map.get (Map.delete map key) other

@[grind =] theorem Map.length_set : (Map.set map key value).length = if Map.has map key then map.length else map.length + 1 := by
  induction map <;> grind [Map.set]

theorem Map.length_delete : (Map.delete map key).length ≤ map.length := List.length_filter_le ..
grind_pattern Map.length_delete => Map.delete map key

@[grind →] theorem Map.mem_set (entry) : entry ∈ Map.set map key value → entry ∈ map ∨ entry = (key, value) := by
  induction map <;> grind [Map.set]

theorem Map.get_mem [Inhabited ν] : Map.has map key = true → (key, Map.get map key) ∈ map := by induction map <;> grind
grind_pattern Map.get_mem => Map.get map key
end

end Js
