namespace Js

/-- How a round of a loop ends. -/
inductive Step (σ ρ : Type) where
  | next (state : σ)
  | stop (result : ρ)

instance [Inhabited ρ] : Inhabited (Step σ ρ) := ⟨.stop default⟩

/-- A loop over an array that may leave early. `next` holds the state after the last element. -/
@[simp] def forOf (step : σ → α → Step σ ρ) (s : σ) : List α → Step σ ρ
  | [] => .next s
  | x :: xs => match step s x with
    | .next s => forOf step s xs
    | .stop result => .stop result

/-- The state and the element of each round. -/
def rounds (step : σ → α → Step σ ρ) (s : σ) : List α → List (σ × α)
  | [] => []
  | x :: xs => (s, x) :: match step s x with
    | .next s => rounds step s xs
    | .stop _ => []

def foldRounds (step : σ → α → σ) : σ → List α → List (σ × α) := rounds fun s x => (.next (step s x) : Step σ Unit)

def everyRound (step : σ → α → Step σ ρ) (holds : σ → α → Bool) (s : σ) (xs : List α) : Bool :=
  (rounds step s xs).all fun round => holds round.1 round.2

def everyFold (step : σ → α → σ) (holds : σ → α → Bool) (s : σ) (xs : List α) : Bool :=
  (foldRounds step s xs).all fun round => holds round.1 round.2

/-- The state of each round and the result, if the loop stops within so many rounds. -/
def runFor (step : σ → Step σ ρ) : Nat → σ → Option (List σ × ρ)
  | 0, _ => none
  | fuel + 1, s => match step s with
    | .next t => (runFor step fuel t).map fun run => (s :: run.1, run.2)
    | .stop result => some ([s], result)

open Classical in
/-- The same, if it stops at all. The first case lets the kernel evaluate short runs. -/
noncomputable def run (step : σ → Step σ ρ) (s : σ) : Option (List σ × ρ) :=
  match runFor step 2000 s with
  | some run => some run
  | none => if h : ∃ run fuel, runFor step fuel s = some run then some h.choose else none

/-- A `while` loop. A goal's `defined` says that it stops. -/
noncomputable def loop [Inhabited ρ] (step : σ → Step σ ρ) (s : σ) : ρ := ((run step s).map (·.2)).getD default

noncomputable def loopRounds (step : σ → Step σ ρ) (s : σ) : List σ := ((run step s).map (·.1)).getD []

/-- The loop stops, and each of its rounds passes `holds`. -/
noncomputable def loopEnds (step : σ → Step σ ρ) (holds : σ → Bool) (s : σ) : Bool := (run step s).any (·.1.all holds)

theorem run_eq {step : σ → Step σ ρ} (h : runFor step fuel s = some found) : run step s = some found := by
  have unique : ∀ n m s a b, runFor step n s = some a → runFor step m s = some b → a = b := by
    intro n; induction n with
    | zero => simp [runFor]
    | succ n ih =>
      rintro (_ | m) s a b <;> simp only [runFor]
      · simp
      · split
        · simp only [Option.map_eq_some_iff]
          rintro ⟨a, ha, rfl⟩ ⟨b, hb, rfl⟩; rw [ih _ _ _ _ ha hb]
        · grind
  unfold run; split
  · rw [unique _ _ _ _ _ h ‹_›]
  · have stops : ∃ run fuel, runFor step fuel s = some run := ⟨_, _, h⟩
    obtain ⟨_, chosen⟩ := stops.choose_spec
    rw [dif_pos stops, unique _ _ _ _ _ chosen h]

/-! Each kind of loop has a rule that turns an invariant into facts. `seen` is the elements walked so far. -/

def ForOfFacts (step : σ → α → Step σ ρ) (holds : σ → α → Bool) (first : σ) (xs : List α) (inv : List α → σ → Prop) :=
  everyRound step holds first xs = true ∧
    ((∃ s, forOf step first xs = .next s ∧ inv xs s) ∨
      ∃ seen x rest s result, forOf step first xs = .stop result ∧
        xs = seen ++ x :: rest ∧ x ∈ xs ∧ inv seen s ∧ step s x = .stop result)

theorem forOf_rule {step : σ → α → Step σ ρ} {inv : List α → σ → Prop} (start : inv [] first)
    (round : ∀ seen x rest s, xs = seen ++ x :: rest → x ∈ xs → inv seen s →
      holds s x = true ∧ ∀ t, step s x = .next t → inv (seen ++ [x]) t) :
    ForOfFacts step holds first xs inv := by
  suffices ∀ rest seen s, xs = seen ++ rest → inv seen s → everyRound step holds s rest = true ∧
      ((∃ t, forOf step s rest = .next t ∧ inv xs t) ∨
        ∃ seen x after t result, forOf step s rest = .stop result ∧
          xs = seen ++ x :: after ∧ x ∈ xs ∧ inv seen t ∧ step t x = .stop result) from this xs [] first rfl start
  intro rest; induction rest with
  | nil => intro seen s split held; exact ⟨rfl, .inl ⟨s, rfl, by simpa [split] using held⟩⟩
  | cons x rest ih =>
    intro seen s split held
    have member : x ∈ xs := by simp [split]
    obtain ⟨now, later⟩ := round seen x rest s split member held
    simp only [everyRound, rounds, forOf, List.all_cons, now, Bool.true_and]
    cases taken : step s x with
    | next t => exact ih (seen ++ [x]) t (by simp [split]) (later t taken)
    | stop result => exact ⟨rfl, .inr ⟨seen, x, rest, s, result, rfl, split, member, held, taken⟩⟩

def FoldFacts (step : σ → α → σ) (holds : σ → α → Bool) (first : σ) (xs : List α) (inv : List α → σ → Prop) :=
  everyFold step holds first xs = true ∧ inv xs (xs.foldl step first)

theorem fold_rule {step : σ → α → σ} {inv : List α → σ → Prop} (start : inv [] first)
    (round : ∀ seen x rest s, xs = seen ++ x :: rest → x ∈ xs → inv seen s →
      holds s x = true ∧ ∀ t, step s x = t → inv (seen ++ [x]) t) :
    FoldFacts step holds first xs inv := by
  have same : ∀ ys s, forOf (fun s x => (.next (step s x) : Step σ Unit)) s ys = .next (ys.foldl step s) := by
    intro ys; induction ys <;> simp_all
  have facts := forOf_rule (step := fun s x => (.next (step s x) : Step σ Unit)) (holds := holds) (xs := xs) start
    (by simpa using round)
  exact ⟨facts.1, by simpa [same] using facts.2⟩

def LoopFacts [Inhabited ρ] (step : σ → Step σ ρ) (holds : σ → Bool) (first : σ) (inv : σ → Prop) (_left : σ → Int) :=
  loopEnds step holds first = true ∧ ∃ s, inv s ∧ step s = .stop (loop step first)

theorem loop_rule [Inhabited ρ] {step : σ → Step σ ρ} {inv : σ → Prop} {left : σ → Int} (start : inv first)
    (round : ∀ s, inv s → holds s = true ∧ ∀ t, step s = .next t → (0 ≤ left s ∧ left t < left s) ∧ inv t) :
    LoopFacts step holds first inv left := by
  suffices ∀ n s, (left s + 1).toNat < n → inv s →
      ∃ found, runFor step n s = some found ∧ found.1.all holds = true ∧ ∃ t, inv t ∧ step t = .stop found.2 by
    obtain ⟨found, ran, held, last⟩ := this _ first (Nat.lt_succ_self _) start
    simpa only [LoopFacts, loopEnds, loop, run_eq ran] using ⟨held, last⟩
  intro n; induction n with
  | zero => omega
  | succ n ih =>
    intro s bound held
    obtain ⟨now, later⟩ := round s held
    cases taken : step s with
    | next t =>
      obtain ⟨_, kept⟩ := later t taken
      obtain ⟨found, ran, all, last⟩ := ih t (by omega) kept
      exact ⟨(s :: found.1, found.2), by simp [runFor, taken, ran], by simp [now, all], last⟩
    | stop result => exact ⟨([s], result), by simp [runFor, taken], by simp [now], s, held, taken⟩

end Js
