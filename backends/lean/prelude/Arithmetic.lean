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
